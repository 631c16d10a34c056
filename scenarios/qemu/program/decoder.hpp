// From the bytes of one of QEMU's blocks to its instructions and its branch.
#pragma once

#include <string_view>

#include "scenarios/programs/execution.hpp"

namespace pmusim::program::qemu {

/// `instructions` holds a length and then the bytes of each. A last one that cannot retire is left
/// out: one that always faults, or the cut-off copy that QEMU lists of one that straddles a page.
Block decode_block(Address start, std::string_view instructions);

}  // namespace pmusim::program::qemu
