// What the Intel and AMD backends share: admitting events, and 64-bit counts over narrow counters.
#pragma once

#include <array>

#include "pmu/x86/planner.hpp"
#include "pmu/x86/x86_catalog.hpp"

namespace pmusim::driver::x86 {

class X86Backend : public Backend {
 public:
  const Catalog& catalog() const override { return catalog_; }
  std::optional<Refusal> admit(Event& event) const override;
  PlanOrClash plan(Events events) const override { return planner_.plan(events); }
  std::string counter_name(unsigned counter) const override { return x86::counter_name(counter); }
  std::string explain_slot(const Event& event, Events all) const override;
  std::string explain_code(const Event& event) const override;
  std::uint64_t peek_uncounted(const Event& event) const override;

 protected:
  X86Backend(BackendContext context, const Features& pmu);

  virtual RegisterNumber counter_register(unsigned counter) const = 0;

  /// Its event select, with EN clear.
  static std::uint64_t select_for(const Event& event);
  bool is_active(const Event& event) const { return active_[event.slot->counter] == &event; }
  std::uint64_t longest_period() const;

  /// Brings its count up to date, and returns what the counter holds.
  std::uint64_t update(Event& event);
  /// Presets its counter to overflow when its period ends. True if a period had ended.
  bool reload(Event& event);

  /// A handler can serve overflows whose own PMIs are still on their way, and will find nothing.
  void expect_empty_pmis(unsigned count, unsigned most);
  /// Claims the current PMI if it had a cause, or was expected to have none.
  void claim(unsigned causes, unsigned most_on_their_way);

  BackendContext context_;
  arch::Cpu& cpu_;
  Features pmu_;
  Planner planner_;
  std::array<Event*, 64> active_{};  ///< By counter: the events that the handler may serve.

 private:
  std::optional<Refusal> admit_precise(Event& event) const;
  const PeriodFloor* period_floor(const Event& event) const;

  X86Catalog catalog_;
  unsigned empty_pmis_expected_ = 0;
};

}  // namespace pmusim::driver::x86
