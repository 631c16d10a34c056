// Random scenarios that are small enough for brute force, with short latencies and two params.
#pragma once

#include <cstdint>
#include <string>

namespace pmusim::test {

/// `params.work` and `params.gap` may be anything from 0 to 30. About half have a check that only a
/// few values fail.
std::string small_scenario(std::uint64_t seed);

}  // namespace pmusim::test
