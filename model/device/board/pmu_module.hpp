// What the top SystemC module of every PMU has: a bank of registers behind a socket.
#pragma once

#include <systemc>

#include "model/device/board/register_bank.hpp"
#include "model/device/hardware.hpp"

namespace pmusim::model {

class PmuModule : public sc_core::sc_module, public Hardware {
 public:
  tlm::tlm_target_socket<64>& socket() { return registers_.socket; }

  std::optional<std::uint64_t> peek(RegisterNumber number) const override;

 protected:
  PmuModule(const sc_core::sc_module_name& name, const char* bank_name, const PmuDescription& cpu,
            const RegisterTable& table, Environment& environment);

  Environment& environment() const { return environment_; }
  RegisterBank& registers() { return registers_; }

 private:
  Environment& environment_;
  RegisterBank registers_;
};

/// Where a waveform shows the probes of a PMU or of one of its units, such as "pmu.lbr".
std::string scope_of(const sc_core::sc_object& unit);

}  // namespace pmusim::model
