// What is worth saying about a run, and is neither a failure nor a warning.
#pragma once

#include <string>
#include <vector>

#include "model/device/device.hpp"
#include "pmu/core/driver.hpp"

namespace pmusim::runner {

/// A sentence for each event that was counting, though nothing in the work could feed it.
/// `driver` is null where the steps wrote the registers themselves.
std::vector<std::string> notes_of(const model::Device& device, const driver::Driver* driver);

}  // namespace pmusim::runner
