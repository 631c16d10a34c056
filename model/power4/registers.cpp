// POWER4's SPRs: their names and fields, and the unit behind each.
#include "model/arch/text.hpp"
#include "model/power4/power4_pmu.hpp"

namespace pmusim::model::power4 {
namespace {

using namespace arch::power4;  // NOLINT(google-build-using-namespace)
using arch::Flag;
using text::cat;
using Fields = std::vector<FieldInfo>;
using Words = std::vector<std::string_view>;

/// What the values of the muxes' fields stand for.
struct Meanings {
  Meanings() {
    for (unsigned ttm = 0; ttm < ttm_count; ++ttm) {
      for (const EventUnit unit : ttm_inputs[ttm]) units[ttm].push_back(name_of(unit));
    }
    for (unsigned lane = 0; lane < lane_count; ++lane) {
      Words& words = selects[lane % 2];
      if (words.empty()) {
        words = {"off",     "1",       "2",           "3",
                 "4",       "5",       "6",           "cycles",
                 "add",     "direct1", "direct2",     "direct3",
                 "direct4", "direct5", "data-source", "instruction-source"};
      }
      for (unsigned bit = 0; bit < 8; ++bit) {
        words.emplace_back(lane_bits[lane][bit] = cat("lane", lane, ".bit", bit));
      }
    }
  }

  Words halves{"upper", "lower"};
  Words ttms{"TTM0", "TTM1", "TTM2", "TTM3"};
  std::array<Words, ttm_count> units;
  std::array<Words, 2> selects;  ///< By a counter's first lane.
  std::array<std::array<std::string, 8>, lane_count> lane_bits;
};

const Meanings& meanings() {
  static const Meanings words;
  return words;
}

FieldInfo select_field(unsigned pmc) {
  return {cat("PMC", pmc + 1, "SEL"), Select::field(pmc), meanings().selects[first_lane(pmc)]};
}

Fields mmcr0_fields() {
  return {{"FC", Mmcr0::freeze},
          {"FCS", Mmcr0::freeze_kernel},
          {"FCP", Mmcr0::freeze_user},
          {"FCM1", Mmcr0::freeze_mark1},
          {"FCM0", Mmcr0::freeze_mark0},
          {"PMXE", Mmcr0::interrupt},
          {"FCECE", Mmcr0::freeze_on_condition},
          {"TBEE", Flag{22}},
          {"PMC1CE", Mmcr0::pmc1_condition},
          {"PMCjCE", Mmcr0::pmcj_condition},
          {"TRIGGER", Flag{13}},
          select_field(0),
          {"PMAO", Flag{7}},
          select_field(1),
          {"FCHV", Flag{0}}};
}

Fields mmcr1_fields() {
  Fields fields;
  for (unsigned ttm = 0; ttm < ttm_count; ++ttm) {
    fields.push_back({cat("TTM", ttm, "SEL"), Mmcr1::ttm_unit(ttm), meanings().units[ttm]});
    fields.push_back({cat("TTC", ttm, "SEL"), Mmcr1::ttm_lower(ttm), meanings().halves});
  }
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    fields.push_back({cat("TD_CP_DBG", lane, "SEL"), Mmcr1::lane_ttm(lane), meanings().ttms});
    fields.push_back({cat("DEBUG", lane, "SEL"), Mmcr1::lane_gps(lane)});
  }
  for (unsigned pmc = 0; pmc < pmc_count; ++pmc) {
    if (!Select::in_mmcr0(pmc)) fields.push_back(select_field(pmc));
    fields.push_back({cat("PMC", pmc + 1, "_ADDER_SEL"), Mmcr1::adder_second_lane(pmc)});
  }
  return fields;
}

/// Each of the monitor's own registers has a read-only view for user mode.
template <class Unit, class Read, class Write>
void add_with_view(RegisterTable& table, RegisterInfo info, Read read, Write write) {
  RegisterTable::Of<Unit> registers(table);
  registers.add(info, read, write);
  info.name.insert(0, 1, 'U');
  info.number = spr::view_of(info.number);
  registers.add(std::move(info), read);
}

}  // namespace

void Power4Pmu::define_registers(RegisterTable& table) {
  RegisterTable::Of<Power4Pmu>(table)
      .add_storage({.name = "SRR0", .number = spr::srr0}, &Power4Pmu::srr0_)
      .add_storage({.name = "SRR1", .number = spr::srr1, .fields = {{"PR", Srr1::user}}},
                   &Power4Pmu::srr1_);
  add_with_view<Control>(table, {.name = "MMCR0", .number = spr::mmcr0, .fields = mmcr0_fields()},
                         &Control::mmcr0, &Control::write_mmcr0);
  add_with_view<EventBus>(table, {.name = "MMCR1", .number = spr::mmcr1, .fields = mmcr1_fields()},
                          &EventBus::mmcr1, &EventBus::write_mmcr1);
  const auto add_samplers = [&table](RegisterInfo info, std::uint64_t Sampler::*word) {
    add_with_view<Sampler>(
        table, std::move(info), word,
        [word](Sampler& sampler, std::uint64_t value) { sampler.*word = value; });
  };
  add_samplers({.name = "MMCRA",
                .number = spr::mmcra,
                .fields = {{"PMC8SEL0", Mmcra::pmc8_select_bit0},
                           {"MARK_ONE_IOP", Mmcra::mark_one_operation},
                           {"SAMPLE_ENABLE", Mmcra::sample_enable}}},
               &Sampler::mmcra);
  add_samplers({.name = "SIAR", .number = spr::siar}, &Sampler::siar);
  add_samplers({.name = "SDAR", .number = spr::sdar}, &Sampler::sdar);
  for (unsigned pmc = 0; pmc < pmc_count; ++pmc) {
    add_with_view<CounterBank>(
        table, {.name = cat("PMC", pmc + 1), .number = spr::pmc1 + pmc, .counter = pmc},
        [pmc](const CounterBank& bank) { return bank.all()[pmc]->value(); },
        [pmc](CounterBank& bank, std::uint64_t value) { bank.write(pmc, value); });
  }
}

}  // namespace pmusim::model::power4
