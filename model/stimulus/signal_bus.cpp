#include "model/stimulus/signal_bus.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/arch/text.hpp"
#include "model/stimulus/loop_state.hpp"

namespace pmusim::model {

SignalBus::SignalBus(SignalTable table) : table_(std::move(table)) { fit_table(); }

std::optional<Signal> SignalBus::intern(std::uint64_t code) {
  const auto signal = table_.intern(code);
  fit_table();
  return signal;
}

void SignalBus::fit_table() {
  levels_.resize(table_.size());
  lanes_.resize(table_.size());
  totals_.resize(table_.size());
}

void SignalBus::clear() {
  std::fill(levels_.begin(), levels_.end(), 0);
  std::fill(lanes_.begin(), lanes_.end(), nullptr);
}

void SignalBus::refuse(Signal signal) {
  throw std::invalid_argument(
      text::cat("signal ", index_of(signal), " is not one of this machine's"));
}

void SignalBus::present(Span& span, std::span<const SignalLane> lanes) {
  span.levels = levels_.data();
  span.lanes = lanes_.data();
  for (const auto& [signal, values] : lanes) {
    if (!is_known(signal)) refuse(signal);
    lanes_[index_of(signal)] = values.data();
  }
  set(Signal::cycles, 1);
  for (const Signal signal : per_instruction) {
    set(signal, 1);
    const std::uint8_t*& lane = lanes_[index_of(signal)];
    if (lane == nullptr) lane = lanes_[index_of(Signal::instructions)];
  }
}

void SignalBus::withdraw(const Span& span, std::span<const SignalLane> lanes, Cycle cycles) {
  const auto take_back = [&](Signal signal) {
    totals_[index_of(signal)] += span.total(signal, 0, cycles);
    levels_[index_of(signal)] = 0;
    lanes_[index_of(signal)] = nullptr;
  };
  take_back(Signal::cycles);
  for (const Signal signal : per_instruction) take_back(signal);
  for (const SignalLane& lane : lanes) take_back(lane.signal);
}

void SignalBus::expose(LoopState& state) {
  for (std::uint64_t& total : totals_) state.growing(total);
}

}  // namespace pmusim::model
