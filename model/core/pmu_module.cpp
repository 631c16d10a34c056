#include "model/core/pmu_module.hpp"

namespace pmusim::model {

PmuModule::PmuModule(const sc_core::sc_module_name& name, const char* bank_name,
                     const CpuModel& cpu, Environment& environment)
    : sc_module(name), environment_(environment), registers_(bank_name, cpu, environment) {
  SC_METHOD(drive_pmi);
  sensitive << pmi_changed_;
}

void PmuModule::update_pmi(const sc_core::sc_time& delay) { pmi_changed_.notify(delay); }

void PmuModule::drive_pmi() { pmi.write(environment_.pending.next_due() <= environment_.now); }

std::optional<std::uint64_t> PmuModule::peek(RegisterNumber number) const {
  return registers_.peek(number);
}

}  // namespace pmusim::model
