// Between the installed driver's plain values and the firmware's own.
#pragma once

#include "pmu/core/driver.hpp"
#include "pmusim/driver.hpp"

namespace pmusim::api {

/// Throws std::invalid_argument for an unknown switch.
driver::Switches switches_from(const DriverOptions& options);
/// Without its name and leader. Throws std::invalid_argument for an unknown filter word.
driver::EventRequest request_from(std::string_view event, const EventOptions& options);

int errno_of(driver::Errno error);
EventSample sample_from(const driver::Sample& sample);
Schedule schedule_from(const driver::Driver& driver,
                       const driver::OrRefusal<driver::Plan>& outcome);

}  // namespace pmusim::api
