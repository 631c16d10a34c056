// A piece of a batch that fits in the cache, with the lanes that follow from its branches.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/stimulus/derivation.hpp"
#include "model/stimulus/span.hpp"

namespace pmusim::model {

class BatchSlice {
 public:
  /// Starts at cycle `first`. Throws std::invalid_argument if a list does not fit the cycles.
  BatchSlice(const Batch& batch, Mode mode, std::uint32_t first = 0);

  /// Moves on to the next piece, which starts at `ip`. False when the batch is used up.
  bool next(Address ip);

  Span& span() { return span_; }
  std::span<const SignalLane> lanes() const { return lanes_; }

 private:
  static constexpr std::uint32_t longest = 8192;

  const Batch& batch_;
  std::uint32_t start_;
  std::span<const BatchBranch> later_branches_;
  Span span_;
  std::vector<SignalLane> lanes_;
  DerivedLanes derived_;
  std::array<std::uint8_t, longest> branches_;
  std::array<std::uint8_t, longest> branch_misses_;
};

}  // namespace pmusim::model
