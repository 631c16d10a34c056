#include "model/x86/chips.hpp"

#include "model/arch/text.hpp"

namespace pmusim::model::x86 {

using arch::x86::EventSelect;

CounterLimit CounterLimit::for_code(Vendor vendor, std::uint64_t code, std::uint32_t counters) {
  if (vendor == Vendor::intel) return {text::hex_digits(code, 4), counters};
  return {text::hex_digits(EventSelect::amd_event(code), 3), counters,
          text::hex_digits(EventSelect::umask.of(code), 2)};
}

bool Chip::can_count(unsigned index, std::uint64_t select) const {
  using arch::x86::fits;
  const std::uint64_t event = is_intel() ? code_in(select) : EventSelect::amd_event(select);
  const std::uint64_t umask = EventSelect::umask.of(select);
  for (const CounterLimit& limit : limits) {
    if (fits(limit.events, event) && (limit.umasks.empty() || fits(limit.umasks, umask)) &&
        !fits(limit.except_umasks, umask)) {
      return arch::Flag{index}.in(limit.counters);
    }
  }
  return true;
}

}  // namespace pmusim::model::x86
