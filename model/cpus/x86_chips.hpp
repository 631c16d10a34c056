// The hardware of the built-in x86 CPUs.
#pragma once

#include <vector>

#include "model/x86/chips.hpp"

namespace pmusim::model::x86 {

std::vector<Chip> intel_chips();
std::vector<Chip> amd_chips();

/// A `CounterLimit`'s counters.
template <class... Index>
constexpr std::uint32_t only(Index... index) {
  return (0U | ... | (1U << index));
}
inline constexpr std::uint32_t any_counter = 0xff;

}  // namespace pmusim::model::x86
