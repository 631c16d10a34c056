// Intel's global enable and status registers, and the freezing of counters at a PMI.
#pragma once

#include <systemc>

#include "model/arch/x86.hpp"
#include "model/device/counter.hpp"
#include "model/device/register_bank.hpp"
#include "model/observe/probe.hpp"
#include "model/x86/chips.hpp"

namespace pmusim::model::x86 {

/// Counters are given by their place in `PmuDescription::counters`: general ones, then fixed ones.
class GlobalControl : public sc_core::sc_module {
 public:
  GlobalControl(const sc_core::sc_module_name& name, const Chip& chip, RegisterBank& msrs,
                Environment& environment);

  std::uint64_t status() const { return status_; }
  arch::Flag bit_of(unsigned counter) const;
  Gate gate(unsigned counter) const;

  void set_status(std::uint64_t bits) { status_ |= bits; }
  /// As a PEBS record does: without software's acknowledgement.
  void drop_status(std::uint64_t bits) { status_ &= ~bits; }
  void freeze_counters();

  void reset();
  void add_probes(Probes& probes) const;

 private:
  void write_control(std::uint64_t value);
  void acknowledge(std::uint64_t bits);

  const Chip& chip_;
  Environment& environment_;
  std::uint64_t control_ = 0;
  std::uint64_t status_ = 0;
  bool cleared_by_pmi_ = false;
};

}  // namespace pmusim::model::x86
