// The wires that POWER4's units drive. A wire goes by the code of the event that it carries.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/arch/power4.hpp"

namespace pmusim::model::power4 {

using arch::power4::EventCode;

/// Numbered as in event codes.
enum class EventUnit : std::uint8_t {
  none = 0,
  fpu = 1,
  isu1 = 2,
  ifu = 3,
  idu0 = 4,
  isu2 = 7,
  lsu0 = 9,
  lsu1 = 0xc,
  gps = 0xf
};

std::string_view name_of(EventUnit unit);

/// The upper or lower half of a unit: four bytes of eight wires.
struct Half {
  /// What the codes of its wires share. It is a word, so that a probe can show it.
  std::uint64_t code = 0;

  static constexpr Half of(EventUnit unit, bool lower = false) {
    return {EventCode::unit.holding(static_cast<unsigned>(unit)) | EventCode::lower.when(lower)};
  }
  constexpr EventUnit unit() const { return static_cast<EventUnit>(EventCode::unit.of(code)); }
  constexpr bool is_lower() const { return EventCode::lower.in(code); }
  constexpr std::uint64_t wire(unsigned byte, unsigned bit) const {
    return code | EventCode::byte.holding(byte) | bit;
  }
  bool operator==(const Half&) const = default;

  /// False for a half that its unit lacks, which gives zeros.
  bool exists() const;
  /// "FPU", "LSU1 lower" or "none".
  std::string name() const;
};

/// A counter sees this lane, and the one two above it.
constexpr unsigned first_lane(unsigned pmc) { return pmc / 2 % 2; }
/// A counter's adder sums this bit of a lane, and the one four above it.
constexpr unsigned adder_bit(unsigned pmc) { return pmc < 4 ? pmc : 7 - pmc; }

/// Where a lane holds the source of a load or a fetch, of which each counter picks out its own.
struct Decoder {
  Half half;
  unsigned lane;
  unsigned digit;  ///< The last of its events' codes.

  constexpr std::uint64_t event(unsigned pmc) const {
    return EventCode::pmc.holding(pmc + 1) | half.wire(lane, digit);
  }
};
inline constexpr Decoder data_source{Half::of(EventUnit::lsu1, true), 2, 6};
inline constexpr Decoder marked_data_source{Half::of(EventUnit::lsu1, true), 3, 6};
inline constexpr Decoder instruction_source{Half::of(EventUnit::ifu), 2, 7};

/// The one code of the wire that an event drives; nothing for an ill-formed code.
std::optional<std::uint64_t> wire_of(std::uint64_t code);

/// The wires that tell of marked instructions, and read 0 while SAMPLE_ENABLE is clear.
std::span<const std::uint64_t> marked_wires();
bool is_marked(std::uint64_t wire);

/// IBM's name for a well-formed code; empty if there is none.
std::string_view ibm_name(std::uint64_t code);

}  // namespace pmusim::model::power4
