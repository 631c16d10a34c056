// POWER4's catalog and backend, as the driver's core finds them.
#pragma once

#include <memory>

#include "pmu/core/backend.hpp"

namespace pmusim::pmu::power4 {

std::unique_ptr<Catalog> make_catalog();
std::unique_ptr<Backend> boot(const BackendContext& context);

}  // namespace pmusim::pmu::power4
