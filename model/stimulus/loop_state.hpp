// Skipping iterations of a loop, exactly.
//
// The state is captured before and after one quiet iteration. If the parts that steer the next
// iteration came back to what they were, each further iteration must do what this one did, and its
// effect on the rest can be multiplied.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "pmusim/types.hpp"

namespace pmusim::model {

class LoopState {
 public:
  static constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();

  void clear();

  /// Must be the same after an iteration as before it.
  void recurring(std::uint64_t value) { recurring_.push_back(value); }
  /// Grows by the same amount in each iteration, modulo `mask` + 1, and may grow by `room` in all.
  void growing(std::uint64_t& value, std::uint64_t room = unbounded,
               std::uint64_t mask = unbounded) {
    moving_.emplace_back() = {Kind::growing, &value, value, room, mask};
  }
  /// The cycle in which something last happened.
  void timestamp(Cycle& value);
  /// An ip that was latched, and how often it has been.
  void latched_ip(Address& value, std::uint64_t latches);

  /// How often the iteration from `before` to this state, of `cycles`, can be repeated unseen.
  std::uint64_t repeats_since(const LoopState& before, Cycle cycles) const;
  /// Applies that iteration `times` more to the live state. Each moves the ip by `drift`.
  void repeat(const LoopState& before, std::uint64_t times, Address drift) const;

 private:
  enum class Kind : std::uint8_t { growing, timestamp, latched_ip };
  struct Moving {
    Kind kind;
    std::uint64_t* live;
    std::uint64_t seen;
    std::uint64_t room = unbounded;
    std::uint64_t mask = unbounded;
  };

  std::vector<std::uint64_t> recurring_;
  std::vector<Moving> moving_;
};

}  // namespace pmusim::model
