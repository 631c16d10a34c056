// The kernel's periodic tick.
#pragma once

#include <functional>
#include <utility>

#include "model/stimulus/span.hpp"

namespace pmusim::model {

class Timer {
 public:
  void start(Cycle now, Cycle period, std::function<void()> action) {
    period_ = period;
    action_ = std::move(action);
    rearm(now);
  }
  /// Ticks that fell inside the last one are dropped, so the workload always gets a cycle.
  void rearm(Cycle now) { due_ = (now / period_ + 1) * period_; }

  bool is_due(Cycle now) const { return now >= due_; }
  /// A tick that is waiting already stops nothing.
  Cycle next_after(Cycle now) const { return is_due(now) ? never : due_; }
  std::uint64_t next_tick_number() const { return due_ / period_; }
  void tick() const { action_(); }

 private:
  std::function<void()> action_;
  Cycle period_ = 0;
  Cycle due_ = never;
};

}  // namespace pmusim::model
