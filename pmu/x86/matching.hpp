// Gives each event a counter of its own whenever that can be done, by augmenting paths.
#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "pmu/x86/features.hpp"

namespace pmusim::driver::x86 {

struct Demand {
  CounterSet allowed = 0;
  std::optional<unsigned> current{};  ///< Kept unless another event cannot do without it.
  bool paired = false;                ///< It takes the counter after its own too.
};

/// More events want these counters, and no others, than there are of them.
struct Shortage {
  CounterSet counters = 0;
  bool for_pairs = false;  ///< They would fit, if some did not take two.
};

/// A counter for each demand, in their order. A fixed counter is preferred, then the lowest.
std::variant<std::vector<unsigned>, Shortage> match_counters(std::span<const Demand> demands);

}  // namespace pmusim::driver::x86
