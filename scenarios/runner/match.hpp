// Holds the state against a check.
#pragma once

#include "scenarios/runner/state.hpp"

namespace pmusim::runner {

struct Mismatch {
  Offset offset = 0;
  std::string path;  ///< "events.cyc.samples[0].ip"
  std::string expected;
  std::string actual;
};

/// Tells `recorder`, if there is one, what the verdict depends on.
std::vector<Mismatch> match(const Matcher& matcher, const StateNode& state,
                            const std::function<std::uint64_t(const Number&)>& evaluate,
                            model::Recorder* recorder = nullptr);

}  // namespace pmusim::runner
