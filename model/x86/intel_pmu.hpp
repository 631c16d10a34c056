// An Intel core's PMU, perfmon versions 2 to 4. Intel SDM volume 3B, "Performance Monitoring".
// Not modelled: a sibling thread and its errata, TSX, BTS, SMM and the uncore.
#pragma once

#include <vector>

#include "model/device/pmu_module.hpp"
#include "model/x86/fixed_counters.hpp"
#include "model/x86/lbr.hpp"
#include "model/x86/lvtpc.hpp"
#include "model/x86/pebs.hpp"

namespace pmusim::model::x86 {

class IntelPmu final : public PmuModule {
 public:
  /// `chip` and `cpu` must outlive it.
  IntelPmu(const sc_core::sc_module_name& name, const Chip& chip, const PmuDescription& cpu,
           Environment& environment);

  Counted count(const Span& span, Cycle limit) override;
  void react(const Span& span, const Counted& counted) override;
  bool pmi_is_maskable() const override { return lvtpc_.is_maskable(); }
  std::uint64_t headroom(Mode mode) const override {
    return pebs_.is_armed() ? 0 : Hardware::headroom(mode);
  }
  void reset() override;
  void expose(LoopState& state) override;
  void on_iterations_skipped(std::uint64_t times) override { lbr_.on_iterations_skipped(times); }

  std::span<Counter* const> counters() const override { return counters_; }
  bool interrupts(unsigned counter) const override;
  std::string route_to(unsigned counter) const override;
  std::optional<arch::BranchOrigin> lbr_origin(unsigned entry) const override;
  std::vector<UnitView> views() const override { return {lbr_.view(), pebs_.view()}; }
  void add_probes(Probes& probes) const override;

 private:
  void attach_general_counter(unsigned n);
  std::uint64_t in_use() const;
  bool note_overflows(CounterMask overflows);
  void request_pmi();
  void update_gates();

  const Chip& chip_;
  const PmuDescription& cpu_;
  GeneralCounters general_;
  FixedCounters fixed_;
  GlobalControl global_;
  Lbr lbr_;
  MemoryFilters filters_;
  Pebs pebs_;
  Lvtpc lvtpc_;
  std::vector<Counter*> counters_;
};

}  // namespace pmusim::model::x86
