// The drivers for AMD's counters: without a global control and status, and with them (PerfMonV2).
#pragma once

#include <memory>

#include "pmu/core/backend.hpp"
#include "pmu/x86/features.hpp"

namespace pmusim::driver::x86 {

std::unique_ptr<Backend> make_amd_backend(const BackendContext& context, const Features& pmu);

}  // namespace pmusim::driver::x86
