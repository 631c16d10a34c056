#include "model/device/cycle_queue.hpp"

#include <algorithm>
#include <utility>

namespace pmusim::model {
namespace {

/// A batch costs as much as several single cycles, so it must be likely to hold more than that.
constexpr std::uint32_t shortest = 16;
constexpr std::uint64_t least_headroom = 2048;

}  // namespace

bool CycleQueue::push(const Work& work) {
  if (!is_plain(work) || work.mode != mode_ || work.signals.size() != lanes_.size()) return false;
  const std::uint32_t cycle = size_;
  const SignalLane* lane = lanes_.data();
  std::uint8_t* slot = values_.data() + cycle;
  unsigned ceiling = 1;  // No signal is above it, those with a default included.
  Address instructions = 1;
  for (const auto [signal, value] : work.signals) {
    if (signal != lane++->signal) return false;
    if (signal == Signal::instructions) instructions = value;
    ceiling |= value;
    *slot = value;
    slot += lane_stride;
  }
  if (CountRule::largest_increment(ceiling) > headroom_) return false;
  headroom_ -= CountRule::largest_increment(ceiling);

  Address& ip = cycle == 0 ? first_ip_ : addresses_[cycle - 1].next;
  ip = work.ip.value_or(ip);
  const Address next = ip + instructions * work.length;
  addresses_[cycle] = {next - work.length, next};
  if (const auto& branch = work.branch) {
    branches_.push_back({cycle, checked(branch->kind), branch->taken, branch->mispredicted,
                         work.length, ip, branch->to});
    addresses_[cycle] = {ip, branch->taken ? branch->to : next};
  }
  size_ = cycle + 1;
  return true;
}

void CycleQueue::follow(const Work& work, Cycle most) {
  const auto same = [](SignalLevel level, SignalLane lane) { return level.signal == lane.signal; };
  if (!is_plain(work)) {
    streak_ = 0;
  } else if (work.mode != mode_ || !std::equal(work.signals.begin(), work.signals.end(),
                                               lanes_.begin(), lanes_.end(), same)) {
    streak_ = 0;
    mode_ = work.mode;
    lanes_.clear();
    for (const SignalLevel& level : work.signals) lanes_.push_back({level.signal});
  } else if (++streak_ >= shortest) {
    open(most);
  }
}

void CycleQueue::open(Cycle most) {
  const Cycle quiet =
      device_.horizon() <= device_.now() ? 0 : device_.horizon() - device_.now() - 1;
  const Cycle cycles = std::min({most, quiet, Cycle{longest}});
  headroom_ = device_.hardware().headroom(mode_.value_or(device_.default_mode())) /
              device_.signals().highest(1);
  if (device_.engine() == Engine::step || cycles < shortest || headroom_ < least_headroom) {
    streak_ = 0;
    return;
  }
  capacity_ = static_cast<std::uint32_t>(cycles);
  first_ip_ = device_.ip();
  values_.resize(lanes_.size() * lane_stride);
  addresses_.resize(longest);
  branches_.clear();
}

Cycle CycleQueue::run_queued() {
  const std::uint32_t cycles = std::exchange(size_, 0);
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    lanes_[index].values = {&values_[index * lane_stride], cycles};
  }
  return device_.retire({.cycles = cycles,
                         .mode = mode_,
                         .ip = first_ip_,
                         .lanes = lanes_,
                         .branches = branches_,
                         .addresses = addresses_},
                        0);
}

}  // namespace pmusim::model
