// The words for modes and branch kinds, in scenarios and in output alike.
#pragma once

#include <array>
#include <string_view>

#include "pmusim/types.hpp"

namespace pmusim::arch {

inline constexpr std::array<std::string_view, 2> mode_names{"user", "kernel"};
inline constexpr std::array<std::string_view, 7> branch_kind_names{
    "cond", "jump", "ind_jump", "call", "ind_call", "return", "far"};

constexpr std::string_view name_of(Mode mode) { return mode_names[static_cast<std::size_t>(mode)]; }
constexpr std::string_view name_of(BranchKind kind) {
  return branch_kind_names[static_cast<std::size_t>(kind)];
}

}  // namespace pmusim::arch
