// A POWER4 machine under the driver.
#pragma once

#include "scenarios/runner/firmware.hpp"
#include "tests/support/power4_rig.hpp"

namespace pmusim::power4_test {

class DriverRig : public Rig {
 public:
  explicit DriverRig(std::optional<Timing> timing = Timing{}, const driver::Switches& switches = {},
                     model::Engine engine = model::Engine::skip)
      : Rig(timing, engine), firmware(system, switches) {}

  /// Opens and enables an event, named by its spec unless `request` names it.
  const driver::Event& start(const std::string& spec, driver::EventRequest request = {}) {
    if (request.name.empty()) request.name = spec;
    request.spec = driver::parse_event(spec);
    if (const auto refusal = driver.open(request)) throw std::runtime_error(refusal->reason);
    driver.enable({&request.name, 1});
    return *driver.find(request.name);
  }

  std::uint64_t count(const driver::Event& event) const { return driver.peek(event).count; }

  runner::Firmware firmware;
  driver::Driver& driver = firmware.driver();
};

}  // namespace pmusim::power4_test
