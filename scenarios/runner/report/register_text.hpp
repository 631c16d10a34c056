// Registers and counters laid out for a person, as `decode` and the stepper show them.
#pragma once

#include <string>

#include "model/core/system.hpp"

namespace pmusim::runner {

/// By name or by number. Throws std::invalid_argument, with the nearest name.
const model::RegisterInfo& find_register(const model::PmuDescription& cpu,
                                         std::string_view written);

/// The value, and then a line for each field.
std::string register_text(const model::RegisterInfo& info, std::uint64_t value);

/// What a counter would count now, and by which path.
std::string counter_text(const model::System& system, unsigned counter);

}  // namespace pmusim::runner
