#include "model/power4/selection.hpp"

#include <utility>

#include "model/arch/text.hpp"

namespace pmusim::model::power4 {
namespace {

using arch::power4::Mmcr1;
using arch::power4::Mmcra;
using arch::power4::Mmcrs;
using arch::power4::Select;
using text::cat;

unsigned select_of(unsigned pmc, const Mmcrs& registers) {
  const auto select = static_cast<unsigned>(
      Select::field(pmc).of(Select::in_mmcr0(pmc) ? registers.mmcr0 : registers.mmcr1));
  if (pmc + 1 != arch::power4::pmc_count) return select;
  return (select & ~1U) | (Mmcra::pmc8_select_bit0.in(registers.mmcra) ? 1 : 0);
}

Selection single(std::uint64_t wire) { return {.event = wire, .wires = {wire}}; }

Selection from_lane(unsigned lane, const EventBus& bus, Selection selection) {
  if (!bus.on_lane(lane).exists()) selection = {.silence = "no unit drives its lane"};
  selection.lane = lane;
  return selection;
}

Selection sum(unsigned pmc, unsigned lane, const EventBus& bus) {
  const Half half = bus.on_lane(lane);
  return from_lane(
      lane, bus,
      {.event = EventCode::pmc.holding(pmc + 1) | half.wire(lane, 0),
       .wires = {half.wire(lane, adder_bit(pmc)), half.wire(lane, adder_bit(pmc) + 4)}});
}

Selection decoded(unsigned pmc, const Decoder& decoder, const EventBus& bus, Gate wrong_unit) {
  if (bus.on_lane(decoder.lane) != decoder.half)
    return {.lane = decoder.lane, .silence = wrong_unit};
  return from_lane(decoder.lane, bus, single(decoder.event(pmc)));
}

Selection pick(unsigned pmc, unsigned select, const Mmcrs& registers, const EventBus& bus) {
  if (select >= Select::first_lane) {
    const unsigned lane = first_lane(pmc) + (select >= Select::second_lane ? 2 : 0);
    return from_lane(lane, bus, single(bus.on_lane(lane).wire(lane, select % 8)));
  }
  switch (select) {
    case Select::off:
      return {.silence = "its PMCxSEL is 0"};
    case Select::cycles:
      return single(EventCode::cycles);
    case Select::add:
      return sum(pmc, first_lane(pmc) + (Mmcr1::adder_second_lane(pmc).in(registers.mmcr1) ? 2 : 0),
                 bus);
    case Select::data_source:
      return Mmcra::sample_enable.in(registers.mmcra)
                 ? decoded(pmc, marked_data_source, bus,
                           "with SAMPLE_ENABLE set, its decoder needs LSU1's lower half on lane 3")
                 : decoded(
                       pmc, data_source, bus,
                       "with SAMPLE_ENABLE clear, its decoder needs LSU1's lower half on lane 2");
    case Select::instruction_source:
      return decoded(pmc, instruction_source, bus,
                     "its decoder needs the IFU's upper half on lane 2");
    default:
      if (select < Select::direct1) return {.silence = "a PMCxSEL of 1 to 6 selects nothing"};
      return single(EventCode::pmc.holding(pmc + 1) | (select - Select::direct1 + 1));
  }
}

std::string last_hop(unsigned pmc, unsigned select) {
  if (select >= Select::first_lane) return cat("bit ", select % 8);
  if (select == Select::add) return cat("bit ", adder_bit(pmc), " + bit ", adder_bit(pmc) + 4);
  if (select == Select::data_source) return "data-source decoder";
  if (select == Select::instruction_source) return "instruction-source decoder";
  return select == Select::cycles ? "the clock" : cat("direct wire ", select - Select::direct1 + 1);
}

}  // namespace

Selection select_input(unsigned pmc, const Mmcrs& registers, const EventBus& bus) {
  const unsigned select = select_of(pmc, registers);
  Selection selection = pick(pmc, select, registers, bus);
  selection.select = select;
  if (selection.event == 0 || Mmcra::sample_enable.in(registers.mmcra)) return selection;

  auto& [first, second] = selection.wires;
  if (is_marked(second)) second = 0;
  if (is_marked(first)) first = std::exchange(second, 0);
  if (first == 0) selection.silence = "its event is marked, and SAMPLE_ENABLE is clear";
  return selection;
}

std::string event_label(std::uint64_t code) {
  const std::string_view name = ibm_name(code);
  return name.empty() ? cat('r', text::hex_digits(code, 4)) : std::string(name);
}

std::string describe_path(unsigned pmc, const Selection& selection, const EventBus& bus) {
  if (selection.select < Select::cycles) return {};
  std::string path = cat(selection.lane ? bus.path_to(*selection.lane) + " -> " : "",
                         last_hop(pmc, selection.select));
  if (selection.event == 0) return path;
  const std::string code = cat('r', text::hex_digits(selection.event, 4));
  const std::string_view name = ibm_name(selection.event);
  return cat(name.empty() ? code : cat(name, " (", code, ')'), ": ", path);
}

}  // namespace pmusim::model::power4
