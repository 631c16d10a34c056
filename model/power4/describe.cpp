#include "model/power4/describe.hpp"

#include <algorithm>
#include <stdexcept>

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

std::vector<RegisterInfo> register_map() {
  std::vector<RegisterInfo> map{
      {.name = "SRR0", .number = spr::srr0},
      {.name = "SRR1", .number = spr::srr1, .fields = {{"PR", Srr1::user}}}};
  const auto add_with_view = [&](RegisterInfo info) {
    map.push_back(info);
    info.name.insert(0, 1, 'U');
    info.number = spr::view_of(info.number);
    info.read_only = true;
    map.push_back(std::move(info));
  };
  add_with_view({.name = "MMCR0", .number = spr::mmcr0, .fields = mmcr0_fields()});
  add_with_view({.name = "MMCR1", .number = spr::mmcr1, .fields = mmcr1_fields()});
  add_with_view({.name = "MMCRA",
                 .number = spr::mmcra,
                 .fields = {{"PMC8SEL0", Mmcra::pmc8_select_bit0},
                            {"MARK_ONE_IOP", Mmcra::mark_one_operation},
                            {"SAMPLE_ENABLE", Mmcra::sample_enable}}});
  add_with_view({.name = "SIAR", .number = spr::siar});
  add_with_view({.name = "SDAR", .number = spr::sdar});
  for (unsigned pmc = 0; pmc < pmc_count; ++pmc) {
    add_with_view({.name = cat("PMC", pmc + 1), .number = spr::pmc1 + pmc, .counter = pmc});
  }
  std::sort(map.begin(), map.end(),
            [](const auto& a, const auto& b) { return a.number < b.number; });
  return map;
}

class Power4Blueprint final : public Blueprint {
 public:
  std::optional<std::uint64_t> wire_of(std::uint64_t code) const override {
    return power4::wire_of(code);
  }
  std::string_view wire_name(std::uint64_t wire) const override { return ibm_name(wire); }
  std::unique_ptr<PmuModule> build(const char* name, const PmuDescription& cpu,
                                   Environment& environment) const override {
    return std::make_unique<Power4Pmu>(name, cpu, environment);
  }
};

}  // namespace

PmuDescription describe(const CpuChoice& choice) {
  if (choice.model) {
    throw std::invalid_argument(
        "power4 has no CPUID, so it cannot present a \"model\"; leave that out");
  }
  PmuDescription cpu{.name = std::string(cpu_name),
                     .summary = "IBM POWER4",
                     .identity = {arch::Architecture::power4},
                     .default_timing = {.pmi_latency = 20,
                                        .register_read = 4,
                                        .register_write = 8,
                                        .interrupt_entry = 30,
                                        .interrupt_return = 30},
                     .interrupt_vector = 0xf00,
                     .kernel_text = kernel_base,
                     .registers = register_map(),
                     .neutral_signals = {{Signal::cycles, 0x0007},
                                         {Signal::instructions, 0x1001},
                                         {Signal::branches, 0x0330},
                                         {Signal::branch_misses, 0x0331},
                                         {Signal::l1d_loads, 0x8c10},
                                         {Signal::l1d_load_misses, 0x3c10},
                                         {Signal::l1d_stores, 0x7c10},
                                         {Signal::l1d_store_misses, 0x0c13},
                                         {Signal::dtlb_load_misses, 0x0904},
                                         {Signal::itlb_load_misses, 0x0900}},
                     .wire_of = wire_of,
                     .wire_name = ibm_name};
  for (unsigned pmc = 1; pmc <= pmc_count; ++pmc) cpu.counters.push_back(cat("pmc", pmc));
  cpu.blueprint = std::make_shared<const Power4Blueprint>();
  return cpu;
}

}  // namespace pmusim::model::power4
