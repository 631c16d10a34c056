// The wires from the core to the counters, and the true total of each.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/stimulus/signal_table.hpp"
#include "model/stimulus/span.hpp"

namespace pmusim::model {

class LoopState;

/// Between `present` and `withdraw` the bus carries one span; otherwise every wire is 0.
class SignalBus {
 public:
  /// Clears the wires if an exception comes between the two.
  class Presented {
   public:
    explicit Presented(SignalBus& bus) : bus_(&bus) {}
    ~Presented() {
      if (bus_ != nullptr) bus_->clear();
    }
    Presented(const Presented&) = delete;
    Presented& operator=(const Presented&) = delete;

    void release() { bus_ = nullptr; }

   private:
    SignalBus* bus_;
  };

  explicit SignalBus(SignalTable table);

  const SignalTable& table() const { return table_; }
  std::optional<Signal> intern(std::uint64_t code);
  std::uint64_t total(Signal signal) const { return totals_.at(index_of(signal)); }

  /// Drives `levels`, with the defaults that `Work` describes, and connects `span` to the bus.
  void present(Span& span, std::span<const SignalLevel> levels) {
    // A byte that is stored might be part of anything, so what is needed is read first.
    std::uint8_t* const wires = levels_.data();
    span.levels = wires;
    if (span.halted) return;
    std::uint8_t instructions = 1;
    for (const auto& [signal, value] : levels) {
      if (!is_known(signal)) refuse(signal);
      if (signal == Signal::instructions) instructions = value;
    }
    const bool branch = !span.branches.empty();
    wires[index_of(Signal::branch_misses)] = branch && span.branches.front().mispredicted;
    wires[index_of(Signal::branches)] = branch;
    wires[index_of(Signal::cycles)] = 1;
    for (const Signal signal : per_instruction) wires[index_of(signal)] = instructions;
    for (const auto& [signal, value] : levels) wires[index_of(signal)] = value;
  }

  /// Adds `cycles` of what was presented to the totals.
  void withdraw(std::span<const SignalLevel> levels, Cycle cycles) {
    const auto settle = [cycles, wires = levels_.data(),
                         totals = totals_.data()](std::size_t index) {
      totals[index] += cycles * std::exchange(wires[index], 0);
    };
    constexpr std::size_t last_default = index_of(Signal::uops_retired);
    for (std::size_t index = 1; index <= last_default; ++index) settle(index);
    for (const SignalLevel& level : levels) {
      if (index_of(level.signal) > last_default) settle(index_of(level.signal));
    }
  }

  /// The same for a dense span. Of two lanes for one signal, the later counts.
  void present(Span& span, std::span<const SignalLane> lanes);
  void withdraw(const Span& span, std::span<const SignalLane> lanes, Cycle cycles);

  /// For hardware that derives a signal from the span, and takes it back afterwards.
  void set(Signal signal, std::uint8_t value) { levels_[index_of(signal)] = value; }

  void expose(LoopState& state);

 private:
  static constexpr std::array per_instruction{Signal::instructions, Signal::uops_issued,
                                              Signal::uops_executed, Signal::uops_retired};

  bool is_known(Signal signal) const { return index_of(signal) - 1 < levels_.size() - 1; }
  [[noreturn]] static void refuse(Signal signal);
  void clear();
  void fit_table();

  SignalTable table_;
  std::vector<std::uint8_t> levels_;
  std::vector<const std::uint8_t*> lanes_;
  std::vector<std::uint64_t> totals_;
};

}  // namespace pmusim::model
