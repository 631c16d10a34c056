// Runs an unmodified x86-64 Linux program under QEMU.
#pragma once

#include "scenarios/programs/execution.hpp"

namespace pmusim::program {

/// `words` are as execvp takes them. The program shares our standard streams. Throws ProgramError.
void run_program(const std::vector<std::string>& words, Listener& listener);

}  // namespace pmusim::program
