// Replays a trace.
#pragma once

#include <filesystem>

#include "scenarios/programs/execution.hpp"

namespace pmusim::program {

/// Throws ProgramError if the file is missing, cut short or damaged. A chunk is checked before any
/// of it is replayed.
void replay_trace(const std::filesystem::path& path, Listener& listener);

}  // namespace pmusim::program
