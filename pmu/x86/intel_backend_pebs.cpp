// Counting and sampling precise events, whose counters the hardware reloads by itself.
#include <utility>

#include "pmu/core/routines.hpp"
#include "pmu/x86/intel_backend.hpp"

namespace pmusim::driver::x86 {

using arch::x86::PebsEnable;

std::uint64_t IntelBackend::pebs_bits(const Event& event) const {
  const std::uint64_t counter = arch::bit(event.slot->counter);
  const std::uint64_t code = event.slot->code & arch::x86::EventSelect::code;
  return counter |
         PebsEnable::load_latency.holding(pmu_.traits.is_load_latency(code) ? counter : 0) |
         PebsEnable::precise_store.when(code == pmu_.traits.precise_store_code);
}

std::uint64_t IntelBackend::auto_reload(const Event& event) const {
  return event.request.period <= longest_period() ? event.request.period : 0;
}

/// What it has counted since `previous`, if its counter now holds `value`.
std::uint64_t IntelBackend::precise_progress(const Event& event, std::uint64_t value) const {
  const std::int64_t moved =
      arch::sign_extend(value, pmu_.width) - arch::sign_extend(event.previous, pmu_.width);
  return static_cast<std::uint64_t>(moved) +
         uncounted_records_[event.slot->counter] * auto_reload(event);
}

std::uint64_t IntelBackend::peek_uncounted(const Event& event) const {
  if (event.modifiers().precise == 0 || !is_active(event)) return X86Backend::peek_uncounted(event);
  const unsigned counter = event.slot->counter;
  std::uint64_t progress = precise_progress(event, cpu_.peek(counter_register(counter)));
  for (const PebsEntry& record : debug_store_.records()) {
    if (arch::Flag{counter}.in(record.counters)) progress += auto_reload(event);
  }
  return progress;
}

void IntelBackend::update_precise(Event& event) {
  const unsigned counter = event.slot->counter;
  const std::uint64_t value = cpu_.read(counter_register(counter));
  event.add(precise_progress(event, value));
  event.left +=
      static_cast<std::int64_t>(std::exchange(uncounted_records_[counter], 0) * auto_reload(event));
  event.previous = value;
}

void IntelBackend::drain_pebs(const LbrStack& lbr, Cycle cycle) {
  cpu_.call(routine::drain_pebs, [&] {
    // Taken out before the first access, so that a PMI in between cannot drain them again.
    const std::vector<PebsEntry> records = debug_store_.records();
    debug_store_.clear();
    const CounterSet precise = PebsEnable::counters.of(pebs_enable_);
    for (const PebsEntry& record : records) {
      for_each_counter(record.counters & precise,
                       [&](unsigned counter) { ++uncounted_records_[counter]; });
    }

    for_each_counter(precise, [&](unsigned counter) {
      Event* const event = active_[counter];
      if (event == nullptr || uncounted_records_[counter] == 0) return;
      update_precise(*event);
      const bool by_hand = auto_reload(*event) == 0;
      if (by_hand && !reload(*event)) return;
      for (const PebsEntry& record : records) {
        if (!arch::Flag{counter}.in(record.counters)) continue;
        // The LBR froze at the first record, and says nothing of how later ones were reached.
        Sample sample =
            debug_store_.make_sample(*event, record, &record == records.data() ? lbr : LbrStack{});
        sample.cycle = cycle;
        sample.branches = lbr_.filtered(lbr, *event);
        if (!context_.deliver(*event, std::move(sample))) return stop(*event);
        if (by_hand) return;
      }
    });
  });
}

}  // namespace pmusim::driver::x86
