// 64-bit counts and long periods over the hardware's narrow counters.
#pragma once

#include <array>

#include "pmu/core/backend.hpp"
#include "pmu/x86/features.hpp"

namespace pmusim::driver::x86 {

class Counters {
 public:
  Counters(arch::Cpu& cpu, const Features& pmu) : cpu_(cpu), pmu_(pmu) {}

  RegisterNumber register_of(unsigned counter) const;
  std::uint64_t longest_period() const;

  /// The event that the handler may serve on a counter, or null.
  Event* active(unsigned counter) const { return active_[counter]; }
  bool is_active(const Event& event) const { return active(event.slot->counter) == &event; }
  void activate(Event& event) { active_[event.slot->counter] = &event; }
  void deactivate(const Event& event) { active_[event.slot->counter] = nullptr; }

  /// Brings its count up to date, and returns what the counter holds.
  std::uint64_t update(Event& event);
  /// Presets its counter to overflow when its period ends. True if a period had ended.
  bool reload(Event& event);
  /// What `update` would add.
  std::uint64_t peek_uncounted(const Event& event) const;

 private:
  arch::Cpu& cpu_;
  const Features& pmu_;
  std::array<Event*, 64> active_{};
};

}  // namespace pmusim::driver::x86
