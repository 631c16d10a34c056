// Random x86 scenarios, for properties that must hold of any.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pmusim::test {

std::vector<std::string_view> x86_cpu_names();

/// Programs the counters, the LBR and PEBS by hand, and has a handler of its own.
std::string random_bare_metal_scenario(std::string_view cpu, std::uint64_t seed);
/// Opens, changes and multiplexes events. The driver may refuse some, which ends the run.
std::string random_driver_scenario(std::string_view cpu, std::uint64_t seed);

}  // namespace pmusim::test
