#include "model/stimulus/loop_state.hpp"

#include <algorithm>

namespace pmusim::model {

void LoopState::clear() {
  recurring_.clear();
  moving_.clear();
  // Each inner loop has new lists, so growing them bit by bit would be much of its cost.
  constexpr std::size_t usual_length = 64;
  recurring_.reserve(usual_length);
  moving_.reserve(usual_length);
}

void LoopState::timestamp(Cycle& value) { moving_.push_back({Kind::timestamp, &value, value}); }

void LoopState::latched_ip(Address& value, std::uint64_t latches) {
  moving_.push_back({Kind::latched_ip, &value, latches});
}

std::uint64_t LoopState::repeats_since(const LoopState& before, Cycle cycles) const {
  if (recurring_ != before.recurring_ || moving_.size() != before.moving_.size()) return 0;
  std::uint64_t times = unbounded;
  for (std::size_t index = 0; index < moving_.size(); ++index) {
    const Moving& part = moving_[index];
    const std::uint64_t step = (part.seen - before.moving_[index].seen) & part.mask;
    if (step == 0) continue;
    if (part.kind == Kind::timestamp && step != cycles) return 0;
    if (part.room != unbounded) times = std::min(times, part.room / step);
  }
  return times;
}

void LoopState::repeat(const LoopState& before, std::uint64_t times, Address drift) const {
  for (std::size_t index = 0; index < moving_.size(); ++index) {
    const Moving& part = moving_[index];
    std::uint64_t step = part.seen - before.moving_[index].seen;
    if (part.kind == Kind::latched_ip && step != 0) step = drift;
    *part.live = (*part.live + times * step) & part.mask;
  }
}

}  // namespace pmusim::model
