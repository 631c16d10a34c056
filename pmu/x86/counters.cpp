#include "pmu/x86/counters.hpp"

#include <algorithm>

#include "pmu/x86/admission.hpp"

namespace pmusim::driver::x86 {

namespace msr = arch::x86::msr;

RegisterNumber Counters::register_of(unsigned counter) const {
  if (pmu_.traits.amd)
    return pmu_.amd_paired_bank ? msr::amd_pair0 + 2 * counter + 1 : msr::amd_counter0 + counter;
  if (is_fixed(counter)) return msr::fixed_counter0 + fixed_index(counter);
  return (pmu_.full_width_writes ? msr::full_width_pmc0 : msr::pmc0) + counter;
}

std::uint64_t Counters::longest_period() const {
  // Half the range, so that a counter that runs on after its wrap cannot pass its preset.
  return arch::low_bits(pmu_.full_width_writes ? pmu_.width - 1 : 31);
}

std::uint64_t Counters::update(Event& event) {
  // Outside the handler only inactive events are updated, so no PMI can change `previous` here.
  const std::uint64_t value = cpu_.read(register_of(event.slot->counter)) & pmu_.counter_mask();
  event.add((value - event.previous) & pmu_.counter_mask());
  event.previous = value;
  return value;
}

bool Counters::reload(Event& event) {
  const bool period_ended = event.renew_period();
  const PeriodFloor* floor = period_floor(pmu_.traits, event);
  const std::uint64_t wanted =
      event.is_sampling() ? static_cast<std::uint64_t>(event.left) : longest_period();
  std::uint64_t preset =
      std::clamp<std::uint64_t>(wanted, floor != nullptr ? floor->least : 2, longest_period());
  if (floor != nullptr) preset -= preset % floor->multiple;
  event.previous = (0 - preset) & pmu_.counter_mask();
  const unsigned counter = event.slot->counter;
  cpu_.write(register_of(counter), event.previous);
  // A pair overflows out of bit 63, so the bits that its odd counter holds must all be set.
  if (pmu_.is_paired(event.slot->code))
    cpu_.write(register_of(counter + 1), arch::low_bits(arch::x86::AmdPair::high.width));
  return period_ended;
}

std::uint64_t Counters::peek_uncounted(const Event& event) const {
  return (cpu_.peek(register_of(event.slot->counter)) - event.previous) & pmu_.counter_mask();
}

}  // namespace pmusim::driver::x86
