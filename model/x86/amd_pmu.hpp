// An AMD core's PMU, families 10h and 15h: counters and selects, with no status and no freeze.
// Not modelled: IBS, the northbridge's counters, and the guest-only and host-only bits.
#pragma once

#include <vector>

#include "model/device/pmu_module.hpp"
#include "model/x86/general_counters.hpp"
#include "model/x86/lvtpc.hpp"

namespace pmusim::model::x86 {

class AmdPmu final : public PmuModule {
 public:
  /// `chip` and `cpu` must outlive it.
  AmdPmu(const sc_core::sc_module_name& name, const Chip& chip, const PmuDescription& cpu,
         Environment& environment);

  Counted count(const Span& span, Cycle limit) override;
  void react(const Span& span, const Counted& counted) override;
  bool pmi_is_maskable() const override { return lvtpc_.is_maskable(); }
  void reset() override;
  void expose(LoopState& state) override;
  std::span<Counter* const> counters() const override { return counters_; }
  bool interrupts(unsigned counter) const override { return general_.interrupts(counter); }
  void add_probes(Probes& probes) const override;

 private:
  void attach(unsigned n, RegisterNumber select, RegisterNumber counter);
  void write_counter(unsigned n, std::uint64_t value);

  GeneralCounters general_;
  Lvtpc lvtpc_;
  std::vector<Counter*> counters_;
  std::uint64_t overflowed_ = 0;  ///< Since they were written. Not a register: for the monitors.
};

}  // namespace pmusim::model::x86
