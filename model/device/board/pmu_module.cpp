#include "model/device/board/pmu_module.hpp"

namespace pmusim::model {

PmuModule::PmuModule(const sc_core::sc_module_name& name, const char* bank_name,
                     const PmuDescription& cpu, const RegisterTable& table,
                     Environment& environment)
    : sc_module(name), environment_(environment), registers_(bank_name, cpu, table, environment) {}

std::optional<std::uint64_t> PmuModule::peek(RegisterNumber number) const {
  return registers_.peek(number);
}

std::string scope_of(const sc_core::sc_object& unit) {
  std::string scope = unit.basename();
  for (const sc_core::sc_object* part = &unit; dynamic_cast<const PmuModule*>(part) == nullptr;) {
    part = part->get_parent_object();
    scope.insert(0, 1, '.').insert(0, part->basename());
  }
  return scope;
}

}  // namespace pmusim::model
