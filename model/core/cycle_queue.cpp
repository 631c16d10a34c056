#include "model/core/cycle_queue.hpp"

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
    branches_.push_back(
        {cycle, branch->kind, branch->taken, branch->mispredicted, work.length, ip, branch->to});
    addresses_[cycle] = {ip, branch->taken ? branch->to : next};
  }
  size_ = cycle + 1;
  return true;
}

void CycleQueue::execute_now(const Work& work) {
  drain();
  core_.execute(work);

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
    open();
  }
}

void CycleQueue::open() {
  const Core::Calm calm = core_.calm(mode_);
  if (calm.cycles < shortest || calm.headroom < least_headroom) {
    streak_ = 0;
    return;
  }
  capacity_ = static_cast<std::uint32_t>(std::min<Cycle>(calm.cycles, longest));
  headroom_ = calm.headroom;
  first_ip_ = core_.ip();
  values_.resize(lanes_.size() * lane_stride);
  addresses_.resize(longest);
  branches_.clear();
}

void CycleQueue::drain() {
  capacity_ = 0;
  const std::uint32_t cycles = std::exchange(size_, 0);
  if (cycles == 0) return;
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    lanes_[index].values = {&values_[index * lane_stride], cycles};
  }
  core_.budget().spend(cycles - 1);  // Each was a step, and the batch pays for one.
  core_.execute(Batch{.cycles = cycles,
                      .mode = mode_,
                      .ip = first_ip_,
                      .lanes = lanes_,
                      .branches = branches_,
                      .addresses = addresses_});
}

}  // namespace pmusim::model
