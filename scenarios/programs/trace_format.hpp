// The constants of the trace file. docs/trace-format.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "pmusim/types.hpp"

namespace pmusim::program::trace_format {

inline constexpr std::string_view magic{"PMUSIMTR"};
inline constexpr std::uint32_t version = 1;
inline constexpr std::size_t largest_chunk = 1 << 24;
inline constexpr std::size_t slots = 1 << 18;

enum class Tag : std::uint8_t { start, end, mapping, thread, thread_exit, define };
/// Tags from this one up say that a block ran.
inline constexpr std::uint64_t first_run_tag = 16;

/// By their numbers in the file.
inline constexpr std::array<std::optional<BranchKind>, 8> branch_kinds{
    std::nullopt,     BranchKind::cond,     BranchKind::jump, BranchKind::ind_jump,
    BranchKind::call, BranchKind::ind_call, BranchKind::ret,  BranchKind::far};

}  // namespace pmusim::program::trace_format
