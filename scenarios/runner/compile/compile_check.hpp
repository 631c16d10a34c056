// Reads an `expect`, refusing any that could pass by accident.
#pragma once

#include "scenarios/runner/compile/vocabulary.hpp"

namespace pmusim::runner {

Matcher compile_check(const Node& node, Reader& reader, Vocabulary& vocabulary, Scenario& scenario);

}  // namespace pmusim::runner
