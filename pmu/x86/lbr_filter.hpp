// What an event wants of the LBR: in hardware's terms, and as a filter in software.
#pragma once

#include <optional>

#include "model/arch/cpu.hpp"
#include "pmu/core/event.hpp"
#include "pmu/x86/features.hpp"

namespace pmusim::driver::x86 {

/// In the driver's copy of LBR_SELECT only: skip LBR_INFO. It makes a configuration of its own.
inline constexpr arch::Flag lbr_no_info{63};

struct LbrEntry {
  BranchRecord branch;
  std::optional<BranchKind> kind{};            ///< If the LBR tells it.
  std::optional<arch::BranchOrigin> origin{};  ///< If the core does.
};

constexpr Mode mode_at(Address address) { return (address >> 63) != 0 ? Mode::kernel : Mode::user; }

/// Whether its exact ip has to be worked out from the LBR.
bool needs_fix_up(const Features& pmu, const Event& event);

/// Its filter, with the modes and a kind filled in; nothing if it does not use the LBR.
std::optional<BranchFilter> lbr_filter(const Features& pmu, const Event& event);

std::optional<Refusal> check_lbr_use(const Features& pmu, const Event& event);

/// The driver's copy of LBR_SELECT for a filter from `lbr_filter`.
std::uint64_t lbr_config(const Features& pmu, const BranchFilter& filter);

/// The same filter as IA32_LBR_CTL has it, without the enable bit.
std::uint64_t arch_lbr_control(std::uint64_t config);

bool keeps(const BranchFilter& filter, const LbrEntry& entry);

}  // namespace pmusim::driver::x86
