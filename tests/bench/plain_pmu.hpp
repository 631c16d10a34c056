// The PMU of pmu.sv as clocked SystemC modules with signals between them: one for each counter,
// one for the LBR and one for the global registers.
#pragma once

#include <array>
#include <systemc>

#include "firmware.hpp"

namespace pmusim::bench::plain {

using arch::x86::DebugControl;
using arch::x86::EventSelect;
using arch::x86::FixedControl;
using arch::x86::Global;
using arch::x86::LbrFormat;
using arch::x86::LbrSelect;
template <class Value>
using Wire = sc_core::sc_signal<Value>;

inline constexpr unsigned counters = general_counters + fixed_counters;

struct Wires {
  sc_core::sc_clock clock{"clock", 1, sc_core::SC_NS};
  // From the core.
  Wire<bool> reset, kernel, read, write, branch, taken, mispredicted;
  Wire<unsigned> instructions, uops_issued, uops_executed, llc_misses, kind, address;
  Wire<std::uint64_t> ip, target, write_data;
  // From the PMU. A module answers only reads of its own registers, and drives 0 otherwise.
  std::array<Wire<std::uint64_t>, counters + 2> read_data;
  Wire<bool> pmi;
  // Inside it.
  Wire<std::uint64_t> global_control, fixed_control, debug_control, status;
  std::array<Wire<bool>, counters> carry, request;
};

class Clocked : public sc_core::sc_module {
 protected:
  Clocked(const sc_core::sc_module_name& name, Wires& wires, const sc_core::sc_event& edge)
      : sc_module(name), wires_(wires) {
    SC_METHOD(on_edge);
    sensitive << edge;
    dont_initialize();
  }

  virtual void on_edge() = 0;
  bool reads(RegisterNumber number) const { return wires_.read && wires_.address == number; }
  bool writes(RegisterNumber number) const { return wires_.write && wires_.address == number; }

  Wires& wires_;

 private:
  SC_HAS_PROCESS(Clocked);
};

constexpr arch::Flag global_bit(unsigned counter) {
  return {counter < general_counters ? counter : Global::fixed0 + counter - general_counters};
}

/// General counters come first, then fixed ones.
class Counter final : public Clocked {
 public:
  Counter(const sc_core::sc_module_name& name, Wires& wires, unsigned index)
      : Clocked(name, wires, wires.clock.posedge_event()), index_(index) {}

 private:
  void on_edge() override {
    const bool general = index_ < general_counters;
    const unsigned fixed = index_ - general_counters;
    const RegisterNumber number = general ? msr::pmc0 + index_ : msr::fixed_counter0 + fixed;
    const std::uint64_t select = general ? select_ : fixed_select(fixed);
    wires_.read_data[index_] = reads(number) ? value_ : 0;

    const std::uint64_t amount = counts(select) ? qualify(select) : 0;
    value_ += EventSelect::edge.in(select) ? amount != 0 && !qualified_ : amount;
    qualified_ = amount != 0;
    wires_.carry[index_] = value_ > counter_mask;
    wires_.request[index_] = value_ > counter_mask && EventSelect::interrupt.in(select);
    if (writes(number)) value_ = wires_.write_data;
    value_ &= counter_mask;

    if (general && writes(msr::event_select0 + index_)) {
      select_ = wires_.write_data;
      qualified_ = false;
    }
    if (wires_.reset) value_ = select_ = 0;
  }

  std::uint64_t fixed_select(unsigned fixed) const {
    const std::uint64_t control = FixedControl::counter(fixed).of(wires_.fixed_control);
    return (fixed == 0 ? 0xc0 : 0x3c) | EventSelect::enable.mask() |
           EventSelect::user.when(FixedControl::user.in(control)) |
           EventSelect::kernel.when(FixedControl::kernel.in(control)) |
           EventSelect::interrupt.when(FixedControl::interrupt.in(control));
  }

  bool counts(std::uint64_t select) const {
    return EventSelect::enable.in(select) && global_bit(index_).in(wires_.global_control) &&
           !Global::counters_frozen.in(wires_.status) &&
           (wires_.kernel ? EventSelect::kernel : EventSelect::user).in(select);
  }

  std::uint64_t qualify(std::uint64_t select) const {
    const std::uint64_t level = signal(select & EventSelect::code);
    const std::uint64_t cmask = EventSelect::cmask.of(select);
    return cmask == 0 ? level : (level >= cmask) != EventSelect::invert.in(select);
  }

  unsigned signal(std::uint64_t code) const {
    // clang-format off
    switch (code) {
      case 0x003c: return 1;
      case 0x00c0: return wires_.instructions;
      case 0x00c4: return wires_.branch;
      case 0x00c5: return wires_.branch && wires_.mispredicted;
      case 0x010e: return wires_.uops_issued;
      case 0x01b1: return wires_.uops_executed;
      case 0x412e: return wires_.llc_misses;
      default: return 0;
    }
    // clang-format on
  }

  unsigned index_;
  std::uint64_t value_ = 0;
  std::uint64_t select_ = 0;
  bool qualified_ = false;
};

class Lbr final : public Clocked {
 public:
  Lbr(const sc_core::sc_module_name& name, Wires& wires)
      : Clocked(name, wires, wires.clock.posedge_event()) {}

 private:
  void on_edge() override {
    wires_.read_data[counters] = wires_.read ? read(wires_.address) : 0;
    elapsed_ = std::min(elapsed_ + 1, LbrFormat::cycles.mask());
    if (wires_.branch && wires_.taken && records()) {
      tos_ = (tos_ + 1) % lbr_depth;
      from_[tos_] = wires_.ip;
      to_[tos_] = wires_.target;
      info_[tos_] = LbrFormat::mispredicted.when(wires_.mispredicted) | elapsed_;
      elapsed_ = 0;
    }
    if (writes(msr::lbr_select)) select_ = wires_.write_data;
    if (wires_.reset) tos_ = elapsed_ = select_ = 0;
  }

  bool records() const {
    return DebugControl::lbr.in(wires_.debug_control) && !Global::lbr_frozen.in(wires_.status) &&
           !LbrSelect::dropping(wires_.kernel ? Mode::kernel : Mode::user).in(select_) &&
           !LbrSelect::dropping(static_cast<BranchKind>(wires_.kind.read())).in(select_);
  }

  std::uint64_t read(RegisterNumber number) const {
    if (number - msr::lbr_from0 < lbr_depth) return from_[number - msr::lbr_from0];
    if (number - msr::lbr_to0 < lbr_depth) return to_[number - msr::lbr_to0];
    if (number - msr::lbr_info0 < lbr_depth) return info_[number - msr::lbr_info0];
    return number == msr::lbr_tos ? tos_ : 0;
  }

  std::array<std::uint64_t, lbr_depth> from_{}, to_{}, info_{};
  std::uint64_t tos_ = 0;
  std::uint64_t elapsed_ = 0;
  std::uint64_t select_ = 0;
};

/// Works on the falling edge, when the counters' carries have arrived.
class Control final : public Clocked {
 public:
  Control(const sc_core::sc_module_name& name, Wires& wires)
      : Clocked(name, wires, wires.clock.negedge_event()) {}

 private:
  void on_edge() override {
    std::uint64_t status = wires_.status;
    wires_.read_data[counters + 1] = reads(msr::global_status) ? status : 0;
    bool request = false;
    for (unsigned n = 0; n < counters; ++n) {
      status |= global_bit(n).when(wires_.carry[n]);
      request = request || wires_.request[n];
    }
    wires_.pmi = request && !masked_;
    if (request) {
      masked_ = true;
      status |=
          Global::lbr_frozen.when(DebugControl::freeze_lbr.in(wires_.debug_control)) |
          Global::counters_frozen.when(DebugControl::freeze_counters.in(wires_.debug_control));
    }

    const std::uint64_t data = wires_.reset ? 0 : wires_.write_data.read();
    if (writes(msr::status_reset)) status &= ~data;
    if (writes(msr::lvtpc)) masked_ = arch::x86::Lvtpc::masked.in(data);
    if (wires_.reset || writes(msr::global_control)) wires_.global_control = data;
    if (wires_.reset || writes(msr::fixed_control)) wires_.fixed_control = data;
    if (wires_.reset || writes(msr::debug_control)) wires_.debug_control = data;
    wires_.status = wires_.reset ? 0 : status;
    masked_ = masked_ || wires_.reset;
  }

  bool masked_ = true;
};

}  // namespace pmusim::bench::plain
