// The request that a miss sends out of the core, in the bits of one CPU.
#pragma once

#include <optional>

#include "model/device/description.hpp"
#include "scenarios/programs/core/memory_model.hpp"

namespace pmusim::program {

class OffcoreRequests {
 public:
  explicit OffcoreRequests(const model::PmuDescription& cpu);

  /// Nothing for a hit in L1, or on a CPU that has no offcore events.
  std::optional<OffcoreRequest> of(const Lookup& lookup) const {
    const std::uint64_t request = by_kind_[static_cast<std::size_t>(lookup.kind)];
    if (request == 0 || lookup.level == Level::l1) return std::nullopt;
    return OffcoreRequest{request | (lookup.level == Level::llc ? hit_ : miss_)};
  }

 private:
  std::array<std::uint64_t, 3> by_kind_{};
  std::uint64_t hit_ = 0, miss_ = 0;
};

}  // namespace pmusim::program
