#include "model/x86/fixed_counters.hpp"

#include "model/arch/text.hpp"

namespace pmusim::model::x86 {

using arch::x86::FixedControl;
namespace msr = arch::x86::msr;

FixedCounters::FixedCounters(const sc_core::sc_module_name& name, const Chip& chip,
                             RegisterBank& msrs)
    : sc_module(name), chip_(chip) {
  msrs.attach_storage(msr::fixed_control, control_);
  for (unsigned n = 0; n < size(); ++n) {
    counters_.emplace_back(text::cat("fixed", n), chip.width);
    counters_[n].set_rule({.signal = n == 0 ? Signal::instructions : Signal::cycles});
    msrs.attach(
        msr::fixed_counter0 + n, [this, n] { return counters_[n].value(); },
        [this, n](std::uint64_t value) { counters_[n].write(value); });
    msrs.attach_rdpmc(arch::x86::rdpmc_fixed0 + n, msr::fixed_counter0 + n);
  }
}

bool FixedCounters::has_ring(unsigned n) const {
  return FixedControl::user.in(control(n)) || FixedControl::kernel.in(control(n));
}

void FixedCounters::update_gates(unsigned n, Gate outside) {
  const auto gate = [&](arch::Flag ring, Gate wrong_ring) -> Gate {
    if (!has_ring(n)) return "both of its ring bits are clear in IA32_FIXED_CTR_CTRL";
    if (outside != nullptr) return outside;
    return ring.in(control(n)) ? nullptr : wrong_ring;
  };
  counters_[n].set_gates(
      gate(FixedControl::user,
           "its USR bit is clear in IA32_FIXED_CTR_CTRL, which rules out user mode"),
      gate(FixedControl::kernel,
           "its OS bit is clear in IA32_FIXED_CTR_CTRL, which rules out kernel mode"));
}

void FixedCounters::reset() {
  control_ = 0;
  for (Counter& counter : counters_) counter.write(0);
}

void FixedCounters::add_probes(Probes& probes) const {
  for (const Counter& counter : counters_) {
    probes.push_back({"pmu.fixed", counter.name(), &counter.value(), {0, chip_.width}, "counters"});
  }
  probes.push_back({"pmu.fixed", "FIXED_CTR_CTRL", &control_, {0, 4 * size()}});
}

}  // namespace pmusim::model::x86
