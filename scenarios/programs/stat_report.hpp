// Counts, laid out as perf stat lays them out.
#pragma once

#include "scenarios/programs/measurement.hpp"

namespace pmusim::program {

std::string stat_table(const std::vector<MeasuredEvent>& events, const std::string& command,
                       Cycle elapsed);
/// A line for each event: count, unit, name, cycles running, share running, metric and its unit.
std::string stat_fields(const std::vector<MeasuredEvent>& events, const std::string& separator);

}  // namespace pmusim::program
