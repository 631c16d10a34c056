// The PMU that the driver found at boot.
#pragma once

#include <bit>
#include <string>

#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "pmu/x86/traits.hpp"

namespace pmusim::driver::x86 {

enum class LbrKind : std::uint8_t { none, ring, architectural, amd };

/// Counters are numbered by their bits in IA32_PERF_GLOBAL_CTRL. The topdown metrics, which take
/// no counter but have one place each, are numbered on from `first_metric`.
struct Features {
  const Traits& traits;
  unsigned perfmon = 0;  ///< On AMD, 2 for PerfMonV2.
  unsigned general = 0;
  CounterSet fixed = 0;
  unsigned metrics = 0;
  unsigned width = 48;
  bool full_width_writes = true;
  bool any_thread = false;
  bool amd_paired_bank = false;

  LbrKind lbr = LbrKind::none;
  unsigned lbr_format = 0;
  bool lbr_freezes = true;
  bool decodes_branches = true;  ///< The driver can learn what kind an LBR entry is.

  CounterSet pebs_counters = 0;
  unsigned pebs_format = 0;

  CounterSet counters() const { return arch::low_bits(general) | fixed; }
  std::uint64_t counter_mask() const { return arch::low_bits(width); }
  bool has_adaptive_pebs() const { return pebs_format >= arch::x86::AdaptiveRecord::format; }
  /// Whether it takes an even counter and the next.
  bool is_paired(std::uint64_t code) const {
    return !traits.paired_events.empty() && traits.fits(traits.paired_events, code);
  }
  /// Which byte of IA32_PERF_METRICS it stands for, if any.
  std::optional<unsigned> metric_of(std::uint64_t code) const {
    for (unsigned metric = 0; metric < metrics; ++metric) {
      if (code == arch::x86::Metrics::code(metric)) return metric;
    }
    return std::nullopt;
  }
};

inline constexpr unsigned first_metric = arch::x86::Global::metrics.position;
inline constexpr unsigned slots_counter =
    arch::x86::Global::fixed0 + arch::x86::Metrics::slots_counter;

constexpr bool is_metric(unsigned counter) { return counter >= first_metric; }
constexpr bool is_fixed(unsigned counter) {
  return counter >= arch::x86::Global::fixed0 && !is_metric(counter);
}
constexpr unsigned fixed_index(unsigned counter) { return counter - arch::x86::Global::fixed0; }

inline std::string counter_name(unsigned counter) {
  if (is_metric(counter)) return text::cat("metric", counter - first_metric);
  return is_fixed(counter) ? text::cat("fixed", fixed_index(counter)) : text::cat("pmc", counter);
}

/// Calls `visit` with the number of each counter in the set, lowest first.
template <class Visit>
void for_each_counter(CounterSet counters, Visit visit) {
  for (; counters != 0; counters &= counters - 1)
    visit(static_cast<unsigned>(std::countr_zero(counters)));
}

}  // namespace pmusim::driver::x86
