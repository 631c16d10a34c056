// The one place that knows every kind of backend.
#include "pmu/core/backend.hpp"
#include "pmu/x86/boot.hpp"

namespace pmusim::pmu {

std::unique_ptr<Catalog> find_catalog(const arch::Identity& identity) {
  return x86::find_catalog(identity);
}

OrRefusal<std::unique_ptr<Backend>> boot_backend(const BackendContext& context) {
  return x86::boot(context);
}

}  // namespace pmusim::pmu
