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

std::vector<Mismatch> match(const Matcher& matcher, const StateNode& state,
                            const std::function<std::uint64_t(const Number&)>& evaluate);

}  // namespace pmusim::runner
