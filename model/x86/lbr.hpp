// The last branch record: a ring of the latest taken branches, its filter, and IA32_DEBUGCTL.
// Intel SDM volume 3B, "Last Branch, Interrupt, and Exception Recording".
// Not modelled: TSX flags, which are always 0; exception records; the branch trace store.
#pragma once

#include <systemc>
#include <vector>

#include "model/device/hardware.hpp"
#include "model/x86/global_control.hpp"

namespace pmusim::model::x86 {

class Lbr : public sc_core::sc_module {
 public:
  Lbr(const sc_core::sc_module_name& name, const Chip& chip, RegisterBank& msrs,
      GlobalControl& global, Environment& environment);

  std::uint64_t debug_control() const { return debug_control_; }
  bool is_recording() const {
    return arch::x86::DebugControl::lbr.in(debug_control_) &&
           !arch::x86::Global::lbr_frozen.in(global_.status());
  }

  /// Records the branches of the first `cycles` of `span`, which begins at the current cycle.
  void record(const Span& span, Cycle cycles);
  void freeze();

  std::optional<arch::BranchOrigin> origin(unsigned entry) const;
  void reset();
  void expose(LoopState& state);
  void on_iterations_skipped(std::uint64_t times);
  UnitView view() const;
  void add_probes(Probes& probes) const;

 private:
  struct Entry {
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    std::uint64_t info = 0;
    /// Not a register: what a driver would learn by decoding the program.
    std::optional<arch::BranchOrigin> origin{};
  };

  void attach_entry(RegisterBank& msrs, RegisterNumber number, unsigned index,
                    std::uint64_t Entry::*word);
  void write_debug_control(std::uint64_t value);
  void on_entry_read();
  std::uint64_t wrap(std::uint64_t index) const { return index & (chip_.lbr_depth - 1); }

  const Chip& chip_;
  GlobalControl& global_;
  Environment& environment_;
  unsigned format_;

  std::uint64_t debug_control_ = 0;
  std::uint64_t select_ = 0;
  std::uint64_t tos_ = 0;
  std::vector<Entry> entries_;
  Cycle last_record_ = 0;

  bool stopped_by_pmi_ = false;
  bool live_read_reported_ = false;
  std::uint64_t records_ = 0;
  std::uint64_t version_ = 0;  ///< Grows whenever an entry may have changed.
  std::uint64_t exposed_tos_ = 0;
  std::uint64_t exposed_records_ = 0;
};

}  // namespace pmusim::model::x86
