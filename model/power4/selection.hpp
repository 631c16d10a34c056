// The last rank of muxes: what a counter's PMCxSEL picks from the lanes and its own wires.
#pragma once

#include <optional>
#include <string>

#include "model/device/counter.hpp"
#include "model/power4/event_bus.hpp"

namespace pmusim::model::power4 {

struct Selection {
  unsigned select = 0;
  std::optional<unsigned> lane{};  ///< That it looks at.
  std::uint64_t event = 0;         ///< The code of what it picks; 0 for nothing.
  /// What it adds; 0 for none. A marked wire is not here while SAMPLE_ENABLE is clear.
  std::array<std::uint64_t, 2> wires{};
  Gate silence = nullptr;  ///< Why there is no wire.
};

Selection select_input(unsigned pmc, const arch::power4::Mmcrs& registers, const EventBus& bus);

/// "PM_FPU0_FIN", or "r0131" for a code with no name.
std::string event_label(std::uint64_t code);
/// "PM_FPU0_FIN (r0113): FPU -> TTM0 -> lane 1 -> bit 3"; empty for a counter that is off.
std::string describe_path(unsigned pmc, const Selection& selection, const EventBus& bus);

}  // namespace pmusim::model::power4
