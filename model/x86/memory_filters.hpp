// The offcore-response and load-latency registers, which turn a workload's requests and loads into
// the signals of their events.
#pragma once

#include <array>
#include <systemc>
#include <vector>

#include "model/device/register_bank.hpp"
#include "model/x86/general_counters.hpp"

namespace pmusim::model::x86 {

class MemoryFilters : public sc_core::sc_module {
 public:
  MemoryFilters(const sc_core::sc_module_name& name, const PmuDescription& cpu, RegisterBank& msrs,
                Environment& environment);

  /// Drives the derived signals for cycles of `work`, until `release`.
  void drive(const Work& work);
  void release(const Work& work);

  bool is_slow(const Load& load) const { return load.latency > latency_threshold_; }
  /// Warns if a running counter's filter is no longer the one that it started with.
  void review(const GeneralCounters& general);

  /// A counter that is rewritten holds nothing of its old filter's.
  void forget(unsigned counter) { uses_[counter] = {}; }
  void reset();
  void add_probes(Probes& probes) const;

 private:
  struct Offcore {
    std::uint64_t code = 0;
    Signal signal = Signal::none;
    std::uint64_t filter = 0;
  };
  struct Use {
    std::uint64_t select_writes = 0;
    std::uint64_t filter = 0;
  };

  const PmuDescription& cpu_;
  Environment& environment_;
  std::vector<Offcore> offcore_;
  Signal slow_loads_ = Signal::none;
  std::uint64_t latency_threshold_ = 0;
  std::vector<Use> uses_;
};

}  // namespace pmusim::model::x86
