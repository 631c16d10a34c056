#include "model/power4/control.hpp"

namespace pmusim::model::power4 {

using arch::power4::Mmcr0;

Control::Control(const sc_core::sc_module_name& name, Environment& environment)
    : sc_module(name), environment_(environment) {}

void Control::write_mmcr0(std::uint64_t value) {
  mmcr0_ = Mmcr0::value.of(value);
  if (!frozen_by_condition_) return;
  frozen_by_condition_ = Mmcr0::freeze.in(value);
  environment_.journal.add(happening::Thaw{Unit::counters, !frozen_by_condition_});
}

Gate Control::gate(Mode mode) const {
  if (Mmcr0::freeze.in(mmcr0_)) return "FC is set in MMCR0";
  if (Mmcr0::freeze_mark0.in(mmcr0_)) return "FCM0 is set in MMCR0, and MSR[PMM] is always 0";
  if (mode == Mode::kernel && Mmcr0::freeze_kernel.in(mmcr0_)) {
    return "FCS is set in MMCR0, which rules out kernel mode";
  }
  if (mode == Mode::user && Mmcr0::freeze_user.in(mmcr0_)) {
    return "FCP is set in MMCR0, which rules out user mode";
  }
  return nullptr;
}

bool Control::interrupts(unsigned pmc) const {
  return Mmcr0::condition(pmc).in(mmcr0_) && Mmcr0::interrupt.in(mmcr0_);
}

void Control::test_condition(CounterMask negative) {
  constexpr CounterMask pmc1 = 1;
  const bool holds = (Mmcr0::pmc1_condition.in(mmcr0_) && (negative & pmc1) != 0) ||
                     (Mmcr0::pmcj_condition.in(mmcr0_) && (negative & ~pmc1) != 0);
  if (!holds) return;
  if (Mmcr0::freeze_on_condition.in(mmcr0_) && !Mmcr0::freeze.in(mmcr0_)) {
    mmcr0_ |= Mmcr0::freeze.mask();
    frozen_by_condition_ = true;
    environment_.journal.add(
        happening::Freeze{Unit::counters, "FCECE has set FC",
                          "rewrite every negative counter, and then clear FC in MMCR0"});
  }
  if (Mmcr0::interrupt.in(mmcr0_)) {
    mmcr0_ &= ~Mmcr0::interrupt.mask();
    environment_.raise_pmi();
  }
}

void Control::reset() {
  mmcr0_ = Mmcr0::freeze.mask();
  frozen_by_condition_ = false;
}

void Control::add_probes(Probes& probes) const {
  probes.insert(probes.end(), {{"pmu.control", "MMCR0", &mmcr0_, Mmcr0::value},
                               {"pmu.control", "FC", &mmcr0_, Mmcr0::freeze, "interrupt"},
                               {"pmu.control", "PMXE", &mmcr0_, Mmcr0::interrupt, "interrupt"}});
}

}  // namespace pmusim::model::power4
