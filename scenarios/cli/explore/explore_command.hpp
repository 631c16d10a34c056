#pragma once

#include "scenarios/cli/command.hpp"

namespace pmusim::cli {

Command explore_command();

}  // namespace pmusim::cli
