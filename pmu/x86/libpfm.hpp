// Vendors' event names, through libpfm4, whatever CPU the host has.
#pragma once

#include <string_view>
#include <vector>

#include "pmu/core/catalog.hpp"

namespace pmusim::driver::x86::libpfm {

/// `pmu` is libpfm4's name for a CPU, such as "skl". Throws BadEvent.
Encoding encode(std::string_view pmu, std::string_view name);

/// Each event, and each of its unit masks as EVENT.UMASK.
std::vector<VendorName> names(std::string_view pmu);

}  // namespace pmusim::driver::x86::libpfm
