// The stimulus that every model is given.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "measure.hpp"

namespace pmusim::bench {

inline constexpr std::array driven_signals{Signal::instructions, Signal::uops_issued,
                                           Signal::uops_executed, Signal::llc_misses};

/// What the core presents in each of some cycles that are all alike.
struct Step {
  std::array<std::uint8_t, driven_signals.size()> signals{1, 1, 1, 0};
  bool branch = false;
  BranchKind kind = BranchKind::cond;
  bool taken = true;
  bool mispredicted = false;
  std::uint32_t cycles = 1;
  Address ip = 0;
  Address to = 0;
};

/// Random signals in every cycle and a branch in every fifth, replayed `passes` times.
struct Dense {
  static constexpr std::uint32_t pass_cycles = 65536, passes = 16;
  static constexpr Cycle cycles = Cycle{pass_cycles} * passes, period = 100'000;

  static Workload workload() { return {"dense", cycles, cycles / period}; }

  std::vector<Step> steps;
  // The same again, in the shape of a batch.
  std::array<std::vector<std::uint8_t>, driven_signals.size()> lanes;
  std::vector<BatchBranch> branches;
};

/// `outer` times over: `head`, then `body` `inner` times, then `tail`.
struct Loop {
  static constexpr Cycle period = 1'000'000;

  std::string name;
  std::uint64_t outer = 1;
  std::uint64_t inner = 1;
  std::vector<Step> head, body, tail;

  Workload workload() const;
};

const Dense& dense();
const std::array<Loop, 2>& loops();

}  // namespace pmusim::bench
