// Precise event-based sampling: an overflow arms a counter, and its next event leaves a record in
// the debug store. Intel SDM volume 3B, "Processor Event Based Sampling".
// Not modelled: the time that a record takes.
#pragma once

#include <systemc>

#include "model/device/hardware.hpp"
#include "model/x86/general_counters.hpp"
#include "model/x86/global_control.hpp"
#include "model/x86/memory_filters.hpp"

namespace pmusim::model::x86 {

class Pebs : public sc_core::sc_module {
 public:
  Pebs(const sc_core::sc_module_name& name, const Chip& chip, RegisterBank& msrs,
       GeneralCounters& general, GlobalControl& global, const MemoryFilters& filters,
       Environment& environment);

  std::uint64_t enabled() const { return arch::x86::PebsEnable::counters.of(enable_); }
  bool is_armed() const { return (armed_ & enabled()) != 0; }
  /// What keeps a general counter from counting its event, if that is load latency.
  Gate gate(unsigned n) const;

  /// The cycles of `span`, up to `limit`, until one triggers or writes a record.
  Cycle reach(const Span& span, Cycle limit) const;
  /// Acts on the last of `cycles`, which the counters have just counted and in which `overflows`
  /// overflowed. True if it asks for a PMI.
  bool finish_cycle(const Span& span, Cycle cycles, CounterMask overflows);
  void disarm(unsigned n);

  void reset();
  void expose(LoopState& state) const;
  UnitView view() const;
  void add_probes(Probes& probes) const;

 private:
  /// The debug store's words about the PEBS buffer, in their order in memory.
  struct Buffer {
    Address base, index, end, threshold;
  };

  /// Nothing if the debug store cannot be reached.
  std::optional<Buffer> read_buffer() const;
  bool is_full(const std::optional<Buffer>& buffer) const;
  void trigger(unsigned n, const Span& span);
  bool write_record(const Buffer& buffer, std::uint64_t counters, const Span& span, Cycle cycles);
  bool drop_record(std::uint64_t counters, Address unreachable);
  void reload(unsigned n, std::uint64_t reset_value);

  const Chip& chip_;
  GeneralCounters& general_;
  GlobalControl& global_;
  const MemoryFilters& filters_;
  Environment& environment_;
  unsigned format_;

  std::uint64_t enable_ = 0;
  std::uint64_t area_ = 0;
  std::uint64_t armed_ = 0;
  std::uint64_t triggered_ = 0;  ///< Waiting for an instruction to retire.
  Load load_;                    ///< Of the event that triggered last.
};

}  // namespace pmusim::model::x86
