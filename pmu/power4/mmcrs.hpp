// The values of MMCR0, MMCR1 and MMCRA that bring events to their counters.
#pragma once

#include <span>

#include "model/arch/power4.hpp"
#include "pmu/core/event.hpp"

namespace pmusim::driver::power4 {

using arch::power4::Mmcrs;

/// For slots that fit together. The freeze and interrupt bits are left clear.
Mmcrs compute_mmcrs(std::span<const Slot> slots);

/// Changes one counter's PMCxSEL, and leaves the others counting. `Select::off` disables it.
void set_select(Mmcrs& mmcrs, unsigned pmc, unsigned select);

}  // namespace pmusim::driver::power4
