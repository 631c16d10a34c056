// POWER4's catalog and backend, as the driver's core finds them.
#pragma once

#include <memory>

#include "pmu/core/backend.hpp"

namespace pmusim::driver::power4 {

std::unique_ptr<Catalog> make_catalog();
std::unique_ptr<Backend> boot(const BackendContext& context);

}  // namespace pmusim::driver::power4
