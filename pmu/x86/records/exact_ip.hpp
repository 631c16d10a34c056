// The ip and mode of a precise sample.
#pragma once

#include "pmu/x86/records/pebs_format.hpp"

namespace pmusim::driver::x86 {

/// A sample without its cycle and branches. `lbr` is the LBR as this record froze it, or empty.
Sample make_precise_sample(const arch::Cpu& cpu, const Event& event, const PebsEntry& record,
                           const LbrStack& lbr);

}  // namespace pmusim::driver::x86
