#include "model/x86/fixed_counters.hpp"

#include "model/arch/text.hpp"

namespace pmusim::model::x86 {

using arch::x86::FixedControl;

void FixedCounters::define_registers(RegisterTable::Of<FixedCounters> registers, const Chip& chip) {
  std::vector<FieldInfo> fields;
  for (unsigned n = 0; n < chip.fixed; ++n) {
    const auto add = [&](const char* name, arch::Flag flag) {
      fields.push_back(
          {text::cat(name, n), arch::Flag{FixedControl::counter(n).shift + flag.position}});
    };
    add("OS", FixedControl::kernel);
    add("USR", FixedControl::user);
    if (chip.any_thread) add("ANY", FixedControl::any_thread);
    add("PMI", FixedControl::interrupt);
    if (chip.has_adaptive_pebs()) add("ADAPTIVE", FixedControl::adaptive(0));
  }
  registers.add_storage({.name = "IA32_FIXED_CTR_CTRL",
                         .number = arch::x86::msr::fixed_control,
                         .settable = bits_of(fields),
                         .fields = fields},
                        &FixedCounters::control_);
}

FixedCounters::FixedCounters(const sc_core::sc_module_name& name, const Chip& chip,
                             RegisterBank& msrs, Environment& environment)
    : sc_module(name), chip_(chip) {
  for (unsigned n = 0; n < size(); ++n) {
    counters_.emplace_back(text::cat("fixed", n), chip.width);
    counters_[n].set_rule(plain_rule(chip, chip.fixed_codes[n], environment.signals));
  }
  msrs.adopt(*this);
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
    probes.push_back(
        {scope_of(*this), counter.name(), &counter.value(), {0, chip_.width}, "counters"});
  }
  const unsigned width =
      4 * size() + (chip_.has_adaptive_pebs() ? FixedControl::adaptive(0).position : 0);
  if (size() != 0) probes.push_back({scope_of(*this), "FIXED_CTR_CTRL", &control_, {0, width}});
}

}  // namespace pmusim::model::x86
