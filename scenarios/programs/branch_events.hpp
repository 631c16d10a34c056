// The signals that a program feeds, beside those that every workload has.
#pragma once

#include <vector>

#include "model/core/system.hpp"

namespace pmusim::program {

/// A signal that is 1 in each cycle that retires a branch of some sort.
struct BranchSignal {
  Signal signal;
  bool (*counts)(const BatchBranch&);
};

/// Those that this CPU has events for.
std::vector<BranchSignal> branch_signals(model::System& system);

/// Cycles, instructions, uops, branches and their misses.
bool is_always_fed(Signal signal);

}  // namespace pmusim::program
