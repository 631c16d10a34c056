// The PMU that the driver found at boot.
#pragma once

#include <bit>
#include <string>

#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "pmu/x86/traits.hpp"

namespace pmusim::driver::x86 {

/// Counters are numbered by their bits in IA32_PERF_GLOBAL_CTRL.
struct Features {
  const Traits& traits;
  unsigned perfmon = 0;
  unsigned general = 0;
  unsigned fixed = 0;
  unsigned width = 48;
  bool full_width_writes = true;
  bool amd_paired_bank = false;
  unsigned lbr_format = 0;
  unsigned pebs_format = 0;

  CounterSet counters() const { return arch::x86::Global::counters(general, fixed); }
  std::uint64_t counter_mask() const { return arch::low_bits(width); }
};

constexpr bool is_fixed(unsigned counter) { return counter >= arch::x86::Global::fixed0; }
constexpr unsigned fixed_index(unsigned counter) { return counter - arch::x86::Global::fixed0; }

inline std::string counter_name(unsigned counter) {
  return is_fixed(counter) ? text::cat("fixed", fixed_index(counter)) : text::cat("pmc", counter);
}

/// Calls `visit` with the number of each counter in the set, lowest first.
template <class Visit>
void for_each_counter(CounterSet counters, Visit visit) {
  for (; counters != 0; counters &= counters - 1)
    visit(static_cast<unsigned>(std::countr_zero(counters)));
}

}  // namespace pmusim::driver::x86
