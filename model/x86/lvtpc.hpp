// The local APIC's entry for the performance interrupt. Every delivery mode is delivered alike.
#pragma once

#include <systemc>

#include "model/arch/x86.hpp"
#include "model/core/probe.hpp"
#include "model/core/register_bank.hpp"

namespace pmusim::model::x86 {

class Lvtpc : public sc_core::sc_module {
 public:
  /// Intel's masks itself with each PMI that it lets through, and AMD's does not.
  Lvtpc(const sc_core::sc_module_name& name, bool masks_itself, RegisterBank& msrs,
        Environment& environment)
      : sc_module(name), masks_itself_(masks_itself), environment_(environment) {
    msrs.attach_storage(arch::x86::msr::lvtpc, entry_);
  }

  void request_pmi() {
    if (masked.in(entry_)) {
      environment_.journal.add(happening::PmiLost{});
      return;
    }
    entry_ |= masked.when(masks_itself_);
    environment_.raise_pmi();
  }

  void reset() { entry_ = masked.mask(); }

  void add_probes(Probes& probes) const {
    probes.push_back({"pmu.lvtpc", "LVTPC", &entry_, {0, 32}});
    probes.push_back({"pmu.lvtpc", "masked", &entry_, masked, "interrupt"});
  }

 private:
  static constexpr arch::Flag masked = arch::x86::Lvtpc::masked;

  bool masks_itself_;
  Environment& environment_;
  std::uint64_t entry_ = masked.mask();
};

}  // namespace pmusim::model::x86
