// Reads the steps that the core executes: `run`, `branch` and `halt`.
#pragma once

#include "scenarios/runner/compile/vocabulary.hpp"

namespace pmusim::runner {

step::Execute compile_work(const Node& node, Reader& reader, Vocabulary& vocabulary,
                           const model::PmuDescription& cpu);

}  // namespace pmusim::runner
