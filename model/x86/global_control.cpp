#include "model/x86/global_control.hpp"

#include "model/arch/text.hpp"

namespace pmusim::model::x86 {

using arch::x86::Global;
namespace msr = arch::x86::msr;

GlobalControl::GlobalControl(const sc_core::sc_module_name& name, const Chip& chip,
                             RegisterBank& msrs, Environment& environment)
    : sc_module(name), chip_(chip), environment_(environment) {
  const auto zero = [] { return std::uint64_t{0}; };
  msrs.attach(msr::global_status, [this] { return status_; });
  msrs.attach(
      msr::global_control, [this] { return control_; },
      [this](std::uint64_t value) { write_control(value); });
  msrs.attach(msr::status_reset, zero, [this](std::uint64_t bits) { acknowledge(bits); });
  msrs.attach(msr::status_set, zero, [this](std::uint64_t bits) { set_status(bits); });
  reset();
}

arch::Flag GlobalControl::bit_of(unsigned counter) const {
  return {counter < chip_.general ? counter : Global::fixed0 + counter - chip_.general};
}

Gate GlobalControl::gate(unsigned counter) const {
  if (Global::counters_frozen.in(status_)) return "CTR_FRZ is set in IA32_PERF_GLOBAL_STATUS";
  if (bit_of(counter).in(control_)) return nullptr;
  return cleared_by_pmi_ ? "a PMI froze the counters by clearing IA32_PERF_GLOBAL_CTRL"
                         : "its bit is clear in IA32_PERF_GLOBAL_CTRL";
}

void GlobalControl::write_control(std::uint64_t value) {
  control_ = value;
  if (cleared_by_pmi_) environment_.journal.add(happening::Thaw{Unit::counters, value != 0});
  cleared_by_pmi_ = cleared_by_pmi_ && value == 0;
}

void GlobalControl::acknowledge(std::uint64_t bits) {
  const std::uint64_t cleared = status_ & bits;
  status_ &= ~bits;
  Journal& journal = environment_.journal;
  for (unsigned counter = 0; counter < chip_.general + chip_.fixed; ++counter) {
    if (bit_of(counter).in(cleared)) journal.add(happening::Acknowledge{counter});
  }
  if (Global::pebs_threshold.in(cleared)) journal.add(happening::PmiClaimed{});
  if (Global::counters_frozen.in(cleared)) journal.add(happening::Thaw{Unit::counters});
  if (Global::lbr_frozen.in(cleared)) journal.add(happening::Thaw{Unit::lbr});
}

void GlobalControl::freeze_counters() {
  if (chip_.perfmon >= 4) {
    if (Global::counters_frozen.in(status_)) return;
    status_ |= Global::counters_frozen.mask();
    environment_.journal.add(happening::Freeze{Unit::counters, "CTR_FRZ is set",
                                               "write bit 59 to IA32_PERF_GLOBAL_OVF_CTRL"});
  } else if (control_ != 0) {
    control_ = 0;
    cleared_by_pmi_ = true;
    environment_.journal.add(happening::Freeze{Unit::counters, "IA32_PERF_GLOBAL_CTRL is cleared",
                                               "write IA32_PERF_GLOBAL_CTRL again"});
  }
}

void GlobalControl::reset() {
  control_ = arch::low_bits(chip_.general);
  status_ = 0;
  cleared_by_pmi_ = false;
}

void GlobalControl::add_probes(Probes& probes) const {
  probes.push_back({"pmu.global", "GLOBAL_CTRL", &control_, {}, "control and status"});
  probes.push_back({"pmu.global", "GLOBAL_STATUS", &status_, {}, "control and status"});
  for (unsigned n = 0; n < chip_.general + chip_.fixed; ++n) {
    const auto name =
        n < chip_.general ? text::cat("pmc", n) : text::cat("fixed", n - chip_.general);
    probes.push_back({"pmu.global", name + "_overflow", &status_, bit_of(n)});
  }
  probes.push_back({"pmu.global", "pebs_threshold", &status_, Global::pebs_threshold});
  if (chip_.perfmon < 4) return;
  probes.push_back(
      {"pmu.global", "CTR_FRZ", &status_, Global::counters_frozen, "control and status"});
  probes.push_back({"pmu.global", "LBR_FRZ", &status_, Global::lbr_frozen, "control and status"});
}

}  // namespace pmusim::model::x86
