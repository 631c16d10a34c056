// Which events, and which groups, an x86 CPU refuses before any counter is looked for.
#pragma once

#include "pmu/x86/planner.hpp"

namespace pmusim::driver::x86 {

/// Checks an event by itself. A precise `cycles` gets the code that stands in for it.
std::optional<Refusal> admit_event(const Features& pmu, const Planner& planner, Event& event);
/// `ahead` is the rest of its group so far, the leader first.
std::optional<Refusal> admit_member(const Features& pmu, const Event& event, Events ahead);

/// Null if any period will do.
const PeriodFloor* period_floor(const Traits& traits, const Event& event);

}  // namespace pmusim::driver::x86
