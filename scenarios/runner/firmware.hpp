// The driver, installed on a machine.
#pragma once

#include "model/core/system.hpp"
#include "pmu/core/driver.hpp"

namespace pmusim::runner {

/// Boots the driver at no cost, and gives it the machine's PMIs and its timer.
class Firmware {
 public:
  Firmware(model::System& system, const driver::Switches& switches) {
    model::Core& core = system.core();
    core.run_for_free(
        [&] { driver_.emplace(system.firmware_port(), switches, system.cpu().identity); });
    core.set_handler([this](const InterruptFrame& frame) { driver_->handle_pmi(frame); });
    if (switches.tick_cycles != 0)
      core.set_timer(switches.tick_cycles, [this] { driver_->tick(); });
  }

  driver::Driver& driver() { return *driver_; }
  const driver::Driver& driver() const { return *driver_; }

 private:
  std::optional<driver::Driver> driver_;
};

}  // namespace pmusim::runner
