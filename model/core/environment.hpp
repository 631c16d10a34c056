// What the modules of one PMU share with each other and with its core. Nothing in it is global.
#pragma once

#include <deque>

#include "model/core/journal.hpp"
#include "model/core/memory.hpp"
#include "model/core/signal_bus.hpp"

namespace pmusim::model {

/// PMIs that have been raised and not yet taken.
class PendingPmis {
 public:
  Cycle next_due() const { return next_due_; }
  const std::uint64_t& count() const { return count_; }

  void add(Cycle due) {
    due_.push_back(due);
    update();
  }
  /// All that are due by `now` merge into the one that is taken.
  void take(Cycle now) {
    while (!due_.empty() && due_.front() <= now) due_.pop_front();
    update();
  }

 private:
  void update() {
    count_ = due_.size();
    next_due_ = due_.empty() ? never : due_.front();
  }

  std::deque<Cycle> due_;
  Cycle next_due_ = never;
  std::uint64_t count_ = 0;
};

struct Environment {
  Environment(SignalTable table, Cycle latency) : pmi_latency(latency), signals(std::move(table)) {}

  /// Sends a PMI on its way to the core.
  void raise_pmi() {
    pending.add(now + pmi_latency);
    journal.add(happening::PmiRaised{now + pmi_latency});
  }

  Cycle now = 0;              ///< Cycles completed. Hardware moves it on as it advances.
  Cycle workload_cycles = 0;  ///< Those outside handlers, firmware and register accesses.
  Cycle pmi_latency;
  SignalBus signals;
  Memory memory;
  PendingPmis pending;
  Journal journal;
};

}  // namespace pmusim::model
