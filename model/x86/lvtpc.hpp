// The local APIC's entry for the performance interrupt.
#pragma once

#include <systemc>

#include "model/arch/x86.hpp"
#include "model/device/register_bank.hpp"
#include "model/observe/probe.hpp"

namespace pmusim::model::x86 {

class Lvtpc : public sc_core::sc_module {
 public:
  /// Intel's masks itself with each PMI that it lets through, and AMD's does not.
  Lvtpc(const sc_core::sc_module_name& name, bool masks_itself, RegisterBank& msrs,
        Environment& environment)
      : sc_module(name), masks_itself_(masks_itself), environment_(environment) {
    msrs.attach_storage(arch::x86::msr::lvtpc, entry_);
  }

  bool is_maskable() const { return delivery_mode.of(entry_) != nmi; }

  void request_pmi() {
    if (environment_.has_outside_apic()) return environment_.raise_pmi();
    if (masked.in(entry_)) {
      environment_.journal.add(happening::PmiLost{environment_.now()});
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
  static constexpr arch::Field delivery_mode{8, 3};
  static constexpr std::uint64_t nmi = 4;

  bool masks_itself_;
  Environment& environment_;
  std::uint64_t entry_ = masked.mask();
};

}  // namespace pmusim::model::x86
