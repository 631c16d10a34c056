// The software that runs on every model of the Skylake PMU. `Pmu` has `read` and `write`.
#pragma once

#include <array>

#include "measure.hpp"
#include "model/arch/x86.hpp"

namespace pmusim::bench {

namespace msr = arch::x86::msr;

inline constexpr unsigned general_counters = 4, fixed_counters = 3, lbr_depth = 32;
inline constexpr std::uint64_t counter_mask = arch::low_bits(48);
/// A register access takes one clock, as it does on the ports of the clocked models.
inline constexpr Timing one_clock_accesses{.register_read = 1, .register_write = 1};

template <class Pmu>
void arm(Pmu& pmu, Cycle period) {
  pmu.write(msr::fixed_counter0 + 1, -period & counter_mask);
  pmu.write(msr::lvtpc, arch::x86::Lvtpc::nmi);
}

/// Starts every counter and the LBR, with a PMI from the fixed cycle counter.
template <class Pmu>
void start(Pmu& pmu, Cycle period) {
  constexpr std::array<std::uint64_t, general_counters> selects{
      0x0043412e,   // LLC misses
      0x004300c5,   // mispredicted branches
      0x01c3010e,   // cycles that issue no uop: CMASK 1, INV
      0x024701b1};  // bursts of executed uops: CMASK 2, EDGE
  pmu.write(msr::global_control, 0);
  for (unsigned n = 0; n < general_counters; ++n) pmu.write(msr::event_select0 + n, selects[n]);
  pmu.write(msr::fixed_control, 0x3b3);
  pmu.write(msr::debug_control,
            arch::x86::DebugControl::lbr.mask() | arch::x86::DebugControl::freeze_lbr.mask());
  arm(pmu, period);
  pmu.write(msr::global_control, arch::x86::Global::counters(general_counters, fixed_counters));
}

template <class Pmu>
void serve_pmi(Pmu& pmu, Cycle period) {
  pmu.write(msr::status_reset, pmu.read(msr::global_status));
  arm(pmu, period);
}

/// Stops the counters, and reads them and the LBR.
template <class Pmu>
Outcome stop(Pmu& pmu) {
  pmu.write(msr::global_control, 0);
  Outcome outcome{.pmis = pmu.pmis()};
  const auto read = [&](RegisterNumber first, unsigned count) {
    for (unsigned n = 0; n < count; ++n) outcome.registers[first + n] = pmu.read(first + n);
  };
  read(msr::pmc0, general_counters);
  read(msr::fixed_counter0, fixed_counters);
  read(msr::global_status, 1);
  read(msr::lbr_tos, 1);
  for (const auto first : {msr::lbr_from0, msr::lbr_to0, msr::lbr_info0}) read(first, lbr_depth);
  return outcome;
}

}  // namespace pmusim::bench
