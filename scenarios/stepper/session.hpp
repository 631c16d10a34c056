// One sitting with the stepper: reads commands, carries them out and prints what they show.
#pragma once

#include <vector>

#include "scenarios/runner/report/report.hpp"

namespace pmusim::stepper {

/// Takes commands from `scripts`, and then from standard input if that is a terminal or there are
/// no scripts. Gives `bad_input` if a command that was not typed at a terminal was bad; otherwise
/// the scenario's verdict, or `skipped` if the user left before there was one.
runner::Verdict debug(const runner::Scenario& scenario, const runner::RunOptions& options,
                      const std::vector<runner::Source>& scripts);

}  // namespace pmusim::stepper
