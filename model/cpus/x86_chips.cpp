#include "model/x86/chips.hpp"

#include <bit>

#include "model/arch/x86.hpp"

namespace pmusim::model::x86 {
namespace {

namespace msr = arch::x86::msr;
using enum Signal;

template <class... Index>
constexpr std::uint8_t only(Index... index) {
  return static_cast<std::uint8_t>((0 | ... | (1 << index)));
}
constexpr std::uint8_t any_counter = 0xff;
constexpr std::uint8_t first_four = only(0, 1, 2, 3);

std::vector<SignalCode> intel_signals(std::initializer_list<SignalCode> more) {
  std::vector<SignalCode> all{
      {cycles, 0x003c},   {cycles, 0x013c},        {instructions, 0x00c0},   {instructions, 0x01c0},
      {branches, 0x00c4}, {branch_misses, 0x00c5}, {llc_references, 0x4f2e}, {llc_misses, 0x412e}};
  all.insert(all.end(), more);
  return all;
}

Chip core2() {
  return {.name = "core2",
          .summary = "Intel Core 2",
          .model = 23,
          .perfmon = 2,
          .general = 2,
          .general_without_smt = 2,
          .width = 40,
          .any_thread = false,
          .capabilities = 0x00c2,
          .debug_control_bits = 0x1fc3,
          .lbr_depth = 4,
          .lbr_from = msr::core_lbr_from0,
          .lbr_to = msr::core_lbr_to0,
          .pebs_enable_bits = 0x1,
          .signals = intel_signals({{l1d_loads, 0x0f40},
                                    {l1d_load_misses, 0x0140},
                                    {l1d_stores, 0x0f41},
                                    {l1d_store_misses, 0x0141},
                                    {l1i_loads, 0x0080},
                                    {l1i_load_misses, 0x0081},
                                    {dtlb_load_misses, 0x0208},
                                    {dtlb_store_misses, 0x0808},
                                    {itlb_load_misses, 0x1282}}),
          .limits = {{"??10 ??14 ??18 ??a1 ??c9 ??cb", only(0)}, {"??11 ??12 ??13 ??19", only(1)}}};
}

Chip atom() {
  Chip chip = core2();
  chip.name = "atom";
  chip.summary = "Intel Atom (Bonnell)";
  chip.model = 28;
  chip.perfmon = 3;
  chip.any_thread = true;
  chip.capabilities = 0x00c1;
  chip.lbr_depth = 8;
  chip.signals = intel_signals({{l1d_loads, 0x2140},
                                {l1d_stores, 0x2240},
                                {l1i_loads, 0x0380},
                                {l1i_load_misses, 0x0280},
                                {dtlb_load_misses, 0x0508},
                                {dtlb_store_misses, 0x0608},
                                {itlb_load_misses, 0x0282}});
  chip.limits = {};
  return chip;
}

Chip silvermont() {
  Chip chip = atom();
  chip.name = "silvermont";
  chip.summary = "Intel Atom (Silvermont)";
  chip.model = 55;
  chip.capabilities = 0x32c1;
  chip.debug_control_bits = 0x5fc3;
  chip.offcore = OffcoreStyle::silvermont;
  chip.offcore_bits = 0x768005ffff;
  chip.offcore_codes = {0x01b7, 0x02b7};
  chip.signals = intel_signals({{l1d_load_misses, 0x0104},
                                {l1i_loads, 0x0380},
                                {l1i_load_misses, 0x0280},
                                {dtlb_load_misses, 0x0804},
                                {itlb_load_misses, 0x0282}});
  return chip;
}

std::vector<SignalCode> nehalem_signals(std::uint64_t itlb_miss) {
  return intel_signals({{uops_issued, 0x010e},
                        {uops_executed, 0x3fb1},
                        {uops_retired, 0x01c2},
                        {l1d_loads, 0x010b},
                        {l1d_load_misses, 0x0151},
                        {l1d_stores, 0x020b},
                        {l1d_store_misses, 0x0251},
                        {l1i_loads, 0x0380},
                        {l1i_load_misses, 0x0280},
                        {dtlb_load_misses, 0x0108},
                        {dtlb_store_misses, 0x010c},
                        {itlb_load_misses, itlb_miss}});
}

Chip nehalem() {
  return {.name = "nehalem",
          .summary = "Intel Nehalem",
          .model = 26,
          .perfmon = 3,
          .capabilities = 0x11c3,
          .lbr_depth = 16,
          .lbr_from = msr::lbr_from0,
          .lbr_to = msr::lbr_to0,
          .lbr_select_bits = 0x1ff,
          .pebs_enable_bits = 0xf0000000f,
          .load_latency_code = 0x100b,
          .offcore = OffcoreStyle::nehalem,
          .offcore_bits = 0xffff,
          .offcore_codes = {0x01b7},
          .signals = nehalem_signals(0x20c8),
          .limits = {{"??40 ??41 ??42 ??43 ??48 ??4e ??51 ??63", only(0, 1)}}};
}

Chip westmere() {
  Chip chip = nehalem();
  chip.name = "westmere";
  chip.summary = "Intel Westmere";
  chip.model = 44;
  chip.offcore_codes = {0x01b7, 0x01bb};
  chip.signals = nehalem_signals(0x0185);
  chip.limits = {{"??51 ??63", only(0, 1)}, {"??60 ??b3", only(0)}};
  return chip;
}

std::vector<SignalCode> sandy_bridge_signals(std::uint64_t dtlb_load_miss) {
  return intel_signals({{uops_issued, 0x010e},
                        {uops_executed, 0x01b1},
                        {uops_retired, 0x01c2},
                        {l1d_loads, 0xf1d0},
                        {l1d_load_misses, 0x0151},
                        {l1d_stores, 0xf2d0},
                        {l1d_store_misses, 0x0851},
                        {l1i_load_misses, 0x0280},
                        {dtlb_load_misses, dtlb_load_miss},
                        {dtlb_store_misses, 0x0149},
                        {itlb_load_misses, 0x0185}});
}

Chip sandy_bridge() {
  Chip chip = westmere();
  chip.name = "sandybridge";
  chip.summary = "Intel Sandy Bridge";
  chip.model = 42;
  chip.general_without_smt = 8;
  chip.capabilities = 0x31c3;
  chip.pebs_enable_bits = 0x8000000f0000000f;
  chip.load_latency_code = 0x01cd;
  chip.offcore = OffcoreStyle::sandy_bridge;
  chip.offcore_bits = 0x3f807f8fff;
  chip.signals = sandy_bridge_signals(0x0108);
  chip.limits = {{"01c0", only(1)},
                 {"??48 02a3 06a3", only(2)},
                 {"??cd", only(3)},
                 {"04a3 05a3 ??d0 ??d1 ??d2 ??d3", first_four}};
  return chip;
}

Chip sandy_bridge_ep() {
  Chip chip = sandy_bridge();
  chip.name = "sandybridge-ep";
  chip.summary = "Intel Sandy Bridge-EP";
  chip.model = 45;
  chip.offcore_bits = 0x3fffff8fff;
  return chip;
}

Chip ivy_bridge() {
  Chip chip = sandy_bridge();
  chip.name = "ivybridge";
  chip.summary = "Intel Ivy Bridge";
  chip.model = 58;
  chip.signals = sandy_bridge_signals(0x8108);
  chip.limits = {{"01c0", only(1)},
                 {"0148 08a3 0ca3", only(2)},
                 {"0279 019c 02a3 04a3 05a3 06a3 ??d0 ??d1 ??d2 ??d3", first_four}};
  return chip;
}

Chip haswell() {
  Chip chip = sandy_bridge_ep();
  chip.name = "haswell";
  chip.summary = "Intel Haswell";
  chip.model = 60;
  chip.capabilities = 0x32c4;
  chip.lbr_select_bits = 0x3ff;
  chip.pebs_enable_bits = 0xf0000000f;
  chip.offcore = OffcoreStyle::haswell;
  chip.limits = {{"01c0", only(1)},
                 {"0148 08a3 0ca3", only(2)},
                 {"??cd", only(3)},
                 {"04a3 ??d0 ??d1 ??d2 ??d3", first_four}};
  return chip;
}

Chip skylake() {
  Chip chip = haswell();
  chip.name = "skylake";
  chip.summary = "Intel Skylake";
  chip.model = 94;
  chip.perfmon = 4;
  chip.capabilities = 0x33c5;
  chip.lbr_depth = 32;
  chip.offcore = OffcoreStyle::skylake;
  chip.signals = intel_signals({{uops_issued, 0x010e},
                                {uops_executed, 0x01b1},
                                {uops_retired, 0x01c2},
                                {l1d_loads, 0x81d0},
                                {l1d_load_misses, 0x0151},
                                {l1d_stores, 0x82d0},
                                {l1i_load_misses, 0x0283},
                                {dtlb_load_misses, 0x0e08},
                                {dtlb_store_misses, 0x0e49},
                                {itlb_load_misses, 0x0e85}});
  chip.limits = {{"01c0", only(1)}, {"??d0 ??d1 ??d2 ??cd ??c6", first_four}};
  return chip;
}

Chip amd_family_10h() {
  return {.name = "amd-fam10h",
          .summary = "AMD family 10h",
          .vendor = Vendor::amd,
          .family = 0x10,
          .fixed = 0,
          .signals = {{cycles, 0x0076},
                      {instructions, 0x00c0},
                      {branches, 0x00c2},
                      {branch_misses, 0x00c3},
                      {l1d_loads, 0x0040},
                      {l1d_load_misses, 0x0141},
                      {l1i_loads, 0x0080},
                      {l1i_load_misses, 0x0081},
                      {dtlb_load_misses, 0x0746},
                      {itlb_load_misses, 0x0385}}};
}

Chip amd_family_15h() {
  const auto several_bits = [](std::uint64_t umask) { return std::popcount(umask) > 1; };
  const auto both_digits = [](std::uint64_t umask) { return umask > 0xf && (umask & 0xf) != 0; };
  Chip chip = amd_family_10h();
  chip.name = "amd-fam15h";
  chip.summary = "AMD family 15h";
  chip.family = 0x15;
  chip.general = chip.general_without_smt = 6;
  chip.amd_paired_bank = true;
  chip.limits = {{"000", only(3), both_digits},
                 {"004", only(3), several_bits},
                 {"031", only(), several_bits},
                 {"003 00b 00d 02d", only(3)},
                 {"02e", only(0, 3)},
                 {"08f 187 188", only(0)},
                 {"023 031 043 045 046 054 055", only(0, 1, 2)},
                 {"0db 0dc 0dd 0de 0df 1d6 1d8", any_counter},
                 {"1c0 ?0? ?1?", only(3, 4, 5)},
                 {"?6? ?7? ?8? ?9? ?d?", only(0, 1, 2)},
                 {"?a? ?b? ?e? ?f?", only()}};
  return chip;
}

}  // namespace

std::span<const Chip> chips() {
  static const std::vector<Chip> all{
      core2(),      atom(),    nehalem(),    westmere(), sandy_bridge(),   sandy_bridge_ep(),
      ivy_bridge(), haswell(), silvermont(), skylake(),  amd_family_10h(), amd_family_15h()};
  return all;
}

bool Chip::can_count(unsigned index, std::uint64_t select) const {
  using arch::x86::EventSelect;
  constexpr std::uint64_t reference_cycles = 0x0300;  // Only a driver's name for fixed2.
  const bool intel = vendor == Vendor::intel;
  const std::uint64_t event = intel ? select & EventSelect::code : EventSelect::amd_event(select);
  if (intel && event == reference_cycles) return false;
  for (const CounterLimit& limit : limits) {
    if (arch::x86::fits(limit.events, event) &&
        (limit.applies_to_umask == nullptr ||
         limit.applies_to_umask(EventSelect::umask.of(select)))) {
      return arch::Flag{index}.in(limit.counters);
    }
  }
  return true;
}

}  // namespace pmusim::model::x86
