#include "model/power4/wires.hpp"

#include <algorithm>

#include "model/arch/power4_events.hpp"
#include "model/arch/text.hpp"

namespace pmusim::model::power4 {
namespace {

constexpr std::array<std::uint64_t, 40> marked{
    0x0910, 0x0911, 0x0912, 0x0913, 0x0914, 0x0915, 0x0916, 0x0917, 0x0920, 0x0922,
    0x0923, 0x0924, 0x0925, 0x0933, 0x0c31, 0x0c32, 0x0c74, 0x1002, 0x1003, 0x1c76,
    0x2003, 0x2005, 0x2c76, 0x3003, 0x3c76, 0x4004, 0x4005, 0x4c76, 0x5004, 0x5005,
    0x5c76, 0x6003, 0x6004, 0x6005, 0x6c76, 0x7004, 0x7005, 0x7c76, 0x8004, 0x8c76};
static_assert(std::is_sorted(marked.begin(), marked.end()));

/// ISU1 and the IFU each have a second digit, which does not change the event.
std::uint64_t with_usual_unit(std::uint64_t code) {
  const std::uint64_t unit = EventCode::unit.of(code);
  return EventCode::unit.replaced(code, unit == 6 ? 2 : unit == 8 ? 3 : unit);
}

/// Some signals are wired to several places. This gives the place that IBM's list names.
std::uint64_t named_place(std::uint64_t code) {
  switch (code) {
    case 0x1001:
    case 0x4001:
    case 0x6001:
    case 0x7001:
      return 0x8001;
    case 0x0224:
      return 0x8003;
    case 0x0c13:
      return 0x0c23;
    default:
      return code;
  }
}

std::optional<std::uint64_t> place_of(std::uint64_t code) {
  const auto number = static_cast<unsigned>(EventCode::pmc.of(code));
  if ((code & ~EventCode::defined_bits) != 0 || number > arch::power4::pmc_count) return {};
  const Half half{code & (EventCode::unit.mask() | EventCode::lower.mask())};
  if (number == 0) {
    return code == EventCode::cycles || half.exists() ? std::optional(code) : std::nullopt;
  }

  const unsigned pmc = number - 1;
  const std::uint64_t rest = EventCode::pmc.replaced(code, 0);
  if (rest >= 1 && rest <= 5) return code;
  for (const Decoder& decoder : {data_source, marked_data_source, instruction_source}) {
    if (code == decoder.event(pmc)) return code;
  }
  // A sum has no wire of its own, so driving it drives the first of the two that it adds.
  for (const unsigned lane : {first_lane(pmc), first_lane(pmc) + 2}) {
    if (half.exists() && rest == half.wire(lane, 0)) return half.wire(lane, adder_bit(pmc));
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(EventUnit unit) {
  constexpr std::array<std::string_view, 16> names{"none", "FPU",  "ISU1", "IFU",  "IDU0", "",
                                                   "",     "ISU2", "",     "LSU0", "",     "",
                                                   "LSU1", "",     "",     "GPS"};
  return names.at(static_cast<std::size_t>(unit));
}

bool Half::exists() const {
  if (unit() == EventUnit::none || name_of(unit()).empty()) return false;
  if (unit() == EventUnit::ifu || unit() == EventUnit::lsu1) return true;
  return is_lower() == (unit() == EventUnit::idu0);
}

std::string Half::name() const {
  if (unit() == EventUnit::none) return "none";
  if (exists() && !Half::of(unit(), !is_lower()).exists()) return std::string(name_of(unit()));
  return text::cat(name_of(unit()), is_lower() ? " lower" : " upper", exists() ? "" : " (absent)");
}

std::optional<std::uint64_t> wire_of(std::uint64_t code) {
  const auto place = place_of(with_usual_unit(code));
  return place ? std::optional(named_place(*place)) : std::nullopt;
}

std::span<const std::uint64_t> marked_wires() { return marked; }

bool is_marked(std::uint64_t wire) {
  return std::binary_search(marked.begin(), marked.end(), wire);
}

std::string_view ibm_name(std::uint64_t code) {
  const std::uint64_t listed = named_place(with_usual_unit(code));
  for (const auto& event : arch::power4::named_events) {
    if (event.code == listed) return event.name;
  }
  return {};
}

}  // namespace pmusim::model::power4
