// Chooses a code and a counter for each event. It finds a way whenever the muxes have one, and
// where Linux's driver finds one too, it is the same.
#pragma once

#include <string>

#include "pmu/core/backend.hpp"

namespace pmusim::driver::power4 {

PlanOrClash plan_events(Events events);

/// As in `Backend`. `all` are the events that have a slot.
std::string explain_counter(const Event& event, Events all);
std::string explain_alternative(const Event& event, Events all);

}  // namespace pmusim::driver::power4
