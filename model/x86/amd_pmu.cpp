#include "model/x86/amd_pmu.hpp"

namespace pmusim::model::x86 {

using arch::Flag;
using arch::x86::EventSelect;
namespace msr = arch::x86::msr;

AmdPmu::AmdPmu(const sc_core::sc_module_name& name, const Chip& chip, const PmuDescription& cpu,
               Environment& environment)
    : PmuModule(name, "msrs", cpu, environment),
      general_("general", chip, environment),
      lvtpc_("lvtpc", false, registers(), environment) {
  constexpr unsigned legacy_counters = 4;
  for (unsigned n = 0; n < general_.size(); ++n) {
    counters_.push_back(&general_.counter(n));
    general_.update_gates(n, nullptr);
    const RegisterNumber pair = msr::amd_pair0 + 2 * n;
    attach(n, pair, pair + 1);
    if (n < legacy_counters) attach(n, msr::amd_select0 + n, msr::amd_counter0 + n);
    registers().attach_rdpmc(n, chip.extended_bank ? pair + 1 : msr::amd_counter0 + n);
  }
  registers().attach_cpuid(
      [&chip](std::uint32_t leaf, std::uint32_t subleaf) { return cpuid(chip, leaf, subleaf); });
}

void AmdPmu::attach(unsigned n, RegisterNumber select, RegisterNumber counter) {
  constexpr std::uint64_t kept =
      arch::low_bits(36) & ~(EventSelect::pin_control.mask() | EventSelect::any_thread.mask());
  registers().attach(
      select, [this, n] { return general_.select(n); },
      [this, n](std::uint64_t value) {
        general_.write_select(n, value & kept);
        general_.update_gates(n, nullptr);
      });
  registers().attach(
      counter, [this, n] { return general_.counter(n).value(); },
      [this, n](std::uint64_t value) { write_counter(n, value); });
}

void AmdPmu::write_counter(unsigned n, std::uint64_t value) {
  general_.counter(n).write(value);
  if (Flag{n}.in(overflowed_)) environment().journal.add(happening::Acknowledge{n});
  overflowed_ &= ~arch::bit(n);
}

Counted AmdPmu::count(const Span& span, Cycle limit) {
  return count_until_overflow(counters_, span, limit);
}

void AmdPmu::react(const Span& /*span*/, const Counted& counted) {
  overflowed_ |= counted.overflows;
  bool asks = false;
  for (unsigned n = 0; n < general_.size(); ++n) {
    if (!Flag{n}.in(counted.overflows)) continue;
    environment().journal.add(happening::Overflow{n, general_.interrupts(n)});
    asks = asks || general_.interrupts(n);
  }
  if (asks) lvtpc_.request_pmi();
}

void AmdPmu::reset() {
  general_.reset();
  lvtpc_.reset();
  overflowed_ = 0;
  for (unsigned n = 0; n < general_.size(); ++n) general_.update_gates(n, nullptr);
}

void AmdPmu::expose(LoopState& state) {
  for (Counter* counter : counters_) counter->expose(state);
}

void AmdPmu::add_probes(Probes& probes) const {
  lvtpc_.add_probes(probes);
  general_.add_probes(probes);
}

}  // namespace pmusim::model::x86
