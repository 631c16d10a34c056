// The perf-style driver: events, groups, periods and samples, on whatever PMU it finds.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "pmu/core/scheduler.hpp"

namespace pmusim::driver {

/// An event as a read would give it now.
struct Reading {
  std::uint64_t count = 0;
  std::optional<std::string> counter;
  Cycle enabled_cycles = 0;
  Cycle running_cycles = 0;
};

/// A request for `Driver::try_together`, named by its text. A precise event gets a long period,
/// since it needs one, and any such gives the same placement.
EventRequest trial_request(const std::string& text);

class Driver {
 public:
  using Names = std::span<const std::string>;
  using Outcome = std::optional<Refusal>;

  /// Boots. On a CPU that it does not know, it then refuses every event. `identity` is
  /// what the machine was made as, and may carry a table to use whatever CPUID says.
  Driver(arch::Cpu& cpu, const Switches& switches, arch::Identity identity = {});
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// Refuses to have more groups open at once. Every change looks at them all.
  void limit_groups(std::size_t most) { most_groups_ = most; }

  /// Creates an event, disabled. Throws BadEvent if its spec names none. A closed event's name may
  /// be used again.
  Outcome open(EventRequest request);
  // On a leader these act on its whole group. All the events change together.
  Outcome enable(Names names);
  Outcome disable(Names names);
  Outcome close(Names names);

  Outcome reset(Names names);
  Outcome set_period(const std::string& name, std::uint64_t period);
  void switch_task(const std::string& task);
  void tick();
  void handle_pmi(const InterruptFrame& frame);

  // These cost nothing and disturb nothing.
  /// Open or closed; null if it was never opened.
  const Event* find(const std::string& name) const;
  /// In the order in which their names were first opened.
  const std::deque<Event>& events() const { return events_; }
  /// Empty if it did not boot.
  std::string task() const { return scheduler_ ? scheduler_->task() : ""; }
  Reading peek(const Event& event) const;
  /// What an event is doing and why. The first word is on, throttled, waiting or off, as in
  /// "on pmc0" and "waiting: only pmc2 can count them (a and b)".
  std::string standing(const Event& event) const { return scheduler_->standing(event); }
  /// A plan for these events all together, on an idle PMU. The first `apart` of them are each on
  /// their own, and the rest are one group.
  OrRefusal<Plan> try_together(std::span<const EventRequest> requests, std::size_t apart = 0) const;
  std::string counter_name(unsigned counter) const { return backend_->counter_name(counter); }

 private:
  template <class Action>
  Outcome on_events(const arch::Routine& routine, Names names, Action action);
  Event* find_open(const std::string& name);
  OrRefusal<Event> make_event(EventRequest request) const;
  unsigned highest_precision(const Event& event) const;
  Outcome check_membership(Event& event);
  Outcome create(OrRefusal<Event> made, const std::string& name);
  Outcome announced(Outcome outcome, const std::string& name);
  bool deliver(Event& event, Sample sample);

  arch::Cpu& cpu_;
  Switches switches_;
  arch::Identity identity_;
  std::unique_ptr<Backend> backend_;
  Outcome boot_failure_;
  std::optional<std::size_t> most_groups_;
  std::optional<Scheduler> scheduler_;
  std::uint64_t pmis_handled_ = 0;
  std::deque<Event> events_;
  std::unordered_map<std::string, Event*> by_name_;
};

}  // namespace pmusim::driver
