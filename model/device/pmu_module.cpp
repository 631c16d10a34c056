#include "model/device/pmu_module.hpp"

namespace pmusim::model {

PmuModule::PmuModule(const sc_core::sc_module_name& name, const char* bank_name,
                     const PmuDescription& cpu, Environment& environment)
    : sc_module(name), environment_(environment), registers_(bank_name, cpu, environment) {}

std::optional<std::uint64_t> PmuModule::peek(RegisterNumber number) const {
  return registers_.peek(number);
}

}  // namespace pmusim::model
