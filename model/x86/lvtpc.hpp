// The local APIC's entry for the performance interrupt.
#pragma once

#include <systemc>

#include "model/arch/x86.hpp"
#include "model/device/board/pmu_module.hpp"

namespace pmusim::model::x86 {

class Lvtpc : public sc_core::sc_module {
 public:
  /// It drops its reserved bits, as an APIC in memory does.
  static void define_registers(RegisterTable::Of<Lvtpc> registers) {
    const std::vector<FieldInfo> fields{
        {"vector", Layout::vector}, {"delivery", Layout::delivery}, {"masked", Layout::masked}};
    registers.add_storage({.name = "LVTPC", .number = arch::x86::msr::lvtpc, .fields = fields},
                          &Lvtpc::entry_, bits_of(fields));
  }

  /// Intel's masks itself with each PMI that it lets through, and AMD's does not.
  Lvtpc(const sc_core::sc_module_name& name, bool masks_itself, RegisterBank& msrs,
        Environment& environment)
      : sc_module(name), masks_itself_(masks_itself), environment_(environment) {
    msrs.adopt(*this);
  }

  bool is_maskable() const { return (entry_ & Layout::delivery.mask()) != Layout::nmi; }

  void request_pmi() {
    if (environment_.has_outside_apic()) return environment_.raise_pmi();
    if (Layout::masked.in(entry_)) {
      environment_.journal.add(happening::PmiLost{environment_.now()});
      return;
    }
    entry_ |= Layout::masked.when(masks_itself_);
    environment_.raise_pmi();
  }

  void reset() { entry_ = Layout::masked.mask(); }

  void add_probes(Probes& probes) const {
    probes.push_back({scope_of(*this), "LVTPC", &entry_, {0, 32}});
    probes.push_back({scope_of(*this), "masked", &entry_, Layout::masked, "interrupt"});
  }

 private:
  using Layout = arch::x86::Lvtpc;

  bool masks_itself_;
  Environment& environment_;
  std::uint64_t entry_ = Layout::masked.mask();
};

}  // namespace pmusim::model::x86
