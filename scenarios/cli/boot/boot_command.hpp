#pragma once

#include "scenarios/cli/command.hpp"

namespace pmusim::cli {

Command boot_command();

}  // namespace pmusim::cli
