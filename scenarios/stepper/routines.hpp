// The routines that a scenario names with its "routine" steps.
#pragma once

#include <set>
#include <string>

#include "scenarios/runner/scenario.hpp"

namespace pmusim::stepper {

std::set<std::string> named_routines(const runner::Scenario& scenario);
/// `routine`, and those that may run inside it.
std::set<std::string> routines_within(const runner::Scenario& scenario, const std::string& routine);

}  // namespace pmusim::stepper
