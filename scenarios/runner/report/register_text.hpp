// Registers as a person names them, for `decode` and the stepper.
#pragma once

#include <string>

#include "model/core/system.hpp"

namespace pmusim::runner {

/// By name or by number. Throws std::invalid_argument, with the nearest name.
const model::RegisterInfo& find_register(const model::PmuDescription& cpu,
                                         std::string_view written);

}  // namespace pmusim::runner
