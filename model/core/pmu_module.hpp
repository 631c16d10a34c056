// What the top SystemC module of every PMU has: a register socket and an interrupt line.
#pragma once

#include <systemc>

#include "model/core/hardware.hpp"
#include "model/core/register_bank.hpp"

namespace pmusim::model {

class PmuModule : public sc_core::sc_module, public Hardware {
 public:
  /// High from the cycle in which a PMI falls due until the core takes it.
  sc_core::sc_out<bool> pmi{"pmi"};

  tlm::tlm_target_socket<64>& socket() { return registers_.socket; }

  /// Brings `pmi` into line with the pending PMIs, `delay` from now. Hardware advances outside the
  /// kernel, so whoever advanced it says when its cycle has come.
  void update_pmi(const sc_core::sc_time& delay = sc_core::SC_ZERO_TIME);

  std::optional<std::uint64_t> peek(RegisterNumber number) const override;

 protected:
  PmuModule(const sc_core::sc_module_name& name, const char* bank_name, const CpuModel& cpu,
            Environment& environment);

  Environment& environment() const { return environment_; }
  RegisterBank& registers() { return registers_; }

 private:
  SC_HAS_PROCESS(PmuModule);
  void drive_pmi();

  Environment& environment_;
  RegisterBank registers_;
  sc_core::sc_event pmi_changed_;
};

}  // namespace pmusim::model
