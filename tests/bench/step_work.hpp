// A step of the workloads, as pmusim takes it.
#pragma once

#include "workloads.hpp"

namespace pmusim::bench {

/// Work that can be filled in again and again, as a caller with one cycle at a time would.
class StepWork {
 public:
  StepWork() {
    for (std::size_t n = 0; n < levels_.size(); ++n) levels_[n].signal = driven_signals[n];
  }
  StepWork(const StepWork&) = delete;

  const Work& of(const Step& step) {
    for (std::size_t n = 0; n < levels_.size(); ++n) levels_[n].value = step.signals[n];
    work_.cycles = step.cycles;
    work_.ip = step.ip;
    work_.branch.reset();
    if (step.branch) work_.branch = Branch{step.kind, step.to, step.taken, step.mispredicted};
    return work_;
  }

 private:
  std::array<SignalLevel, driven_signals.size()> levels_;
  Work work_{.signals = levels_};
};

}  // namespace pmusim::bench
