#include "pmu/x86/traits.hpp"

#include <algorithm>
#include <bit>

#include "model/arch/x86.hpp"

namespace pmusim::driver::x86 {
namespace {

namespace msr = arch::x86::msr;

template <class... Index>
constexpr CounterSet pmc(Index... index) {
  return (CounterSet{0} | ... | (CounterSet{1} << index));
}
constexpr CounterSet fixed(unsigned index) { return arch::bit(arch::x86::Global::fixed0 + index); }
constexpr CounterSet general = 0xff;
constexpr CounterSet low_four = pmc(0, 1, 2, 3);

std::vector<Constraint> with_fixed_events(std::initializer_list<Constraint> rows) {
  std::vector<Constraint> all{
      {"=00c0", fixed(0) | general}, {"=003c", fixed(1) | general}, {"=0300", fixed(2)}};
  all.insert(all.end(), rows);
  return all;
}

void set_stalls(Traits& traits, std::uint64_t frontend, std::uint64_t backend) {
  traits.generic[static_cast<std::size_t>(GenericEvent::stalled_frontend)] = frontend;
  traits.generic[static_cast<std::size_t>(GenericEvent::stalled_backend)] = backend;
}

Traits renamed(Traits base, std::string_view name, std::string_view libpfm_name,
               std::vector<unsigned> models) {
  base.name = name;
  base.libpfm_name = libpfm_name;
  base.models = std::move(models);
  return base;
}

Traits core2() {
  return {.name = "Core 2",
          .libpfm_name = "core",
          .models = {15, 22, 23, 29},
          .generic = {0x003c, 0x00c0, 0x4f2e, 0x412e, 0x00c4, 0x00c5, 0x013c, 0x0300},
          .constraints = with_fixed_events(
              {{"??10 ??14 ??18 ??a1 ??c9 ??cb", pmc(0)}, {"??11 ??12 ??13 ??19", pmc(1)}}),
          .lbr_depth = 4,
          .lbr_from = msr::core_lbr_from0,
          .lbr_to = msr::core_lbr_to0,
          .precise = {{"=00c0 =fec1 =00c5 =1fc7 =??cb", pmc(0)}},
          .precise_cycles = 0x108000c0};
}

Traits atom() {
  Traits traits = renamed(core2(), "Atom", "atom", {28, 38, 39, 53, 54});
  traits.cache = CacheColumn::atom;
  traits.constraints = with_fixed_events({});
  traits.lbr_depth = 8;
  traits.precise = {{"=????", pmc(0)}};
  return traits;
}

Traits silvermont() {
  Traits traits = renamed(atom(), "Silvermont", "slm", {55, 74, 76, 77, 90});
  traits.cache = CacheColumn::silvermont;
  traits.constraints = with_fixed_events({{"=013c", fixed(2)}});
  traits.offcore_codes = {0x01b7, 0x02b7};
  traits.offcore_bits = 0x768005ffff;
  return traits;
}

Traits nehalem() {
  Traits traits = renamed(core2(), "Nehalem", "nhm", {26, 30, 46});
  set_stalls(traits, 0x180010e, 0x1803fb1);
  traits.cache = CacheColumn::nehalem;
  traits.constraints = with_fixed_events({{"??40 ??41 ??42 ??43 ??48 ??4e ??51 ??63", pmc(0, 1)}});
  traits.offcore_codes = {0x01b7};
  traits.offcore_bits = 0xffff;
  traits.load_latency_code = 0x100b;
  traits.lbr_depth = 16;
  traits.lbr_from = msr::lbr_from0;
  traits.lbr_to = msr::lbr_to0;
  traits.lbr_select = traits.lbr_wide_masks = true;
  traits.precise = {{"=100b =??0f =010c =??c0 ??c2 =??c4 =02c5 =??c7 =20c8 =??cb =??f7", low_four}};
  traits.shortest_period = 32;
  return traits;
}

Traits westmere() {
  Traits traits = renamed(nehalem(), "Westmere", "wsm", {37, 44, 47});
  traits.cache = CacheColumn::westmere;
  traits.constraints = with_fixed_events({{"??51 ??63", pmc(0, 1)}, {"??60 ??b3", pmc(0)}});
  traits.offcore_codes = {0x01b7, 0x01bb};
  traits.precise.push_back({"=??c5", low_four});
  traits.shortest_period.reset();
  return traits;
}

Traits sandy_bridge() {
  Traits traits = renamed(westmere(), "Sandy Bridge", "snb", {42});
  set_stalls(traits, 0x180010e, 0x18001b1);
  traits.cache = CacheColumn::sandy_bridge;
  traits.constraints = with_fixed_events({{"01c0", pmc(1)},
                                          {"??48 02a3 06a3", pmc(2)},
                                          {"??cd", pmc(3)},
                                          {"04a3 05a3 ??d0 ??d1 ??d2 ??d3", low_four}});
  traits.offcore_bits = 0x3f807f8fff;
  traits.load_latency_code = 0x01cd;
  traits.precise_store_code = 0x02cd;
  traits.lbr_wide_masks = false;
  traits.precise = {{"=01cd =02cd", pmc(3)}, {"=???? ??d0 ??d1 ??d2 ??d3", low_four}};
  traits.precise_cycles = 0x108001c2;
  return traits;
}

Traits sandy_bridge_ep() {
  Traits traits = renamed(sandy_bridge(), "Sandy Bridge-EP", "snb_ep", {45});
  traits.offcore_bits = 0x3fffff8fff;
  return traits;
}

Traits ivy_bridge() {
  Traits traits = renamed(sandy_bridge(), "Ivy Bridge", "ivb", {58});
  set_stalls(traits, 0x180010e, unsupported);
  traits.cache = CacheColumn::ivy_bridge;
  traits.constraints =
      with_fixed_events({{"01c0", pmc(1)},
                         {"0148 08a3 0ca3", pmc(2)},
                         {"0279 019c 02a3 04a3 05a3 06a3 ??d0 ??d1 ??d2 ??d3", low_four}});
  return traits;
}

Traits haswell() {
  Traits traits = renamed(sandy_bridge_ep(), "Haswell", "hsw", {60, 63, 69, 70, 71});
  set_stalls(traits, unsupported, unsupported);
  traits.constraints = with_fixed_events({{"01c0", pmc(1)},
                                          {"0148 08a3 0ca3", pmc(2)},
                                          {"??cd", pmc(3)},
                                          {"04a3 ??d0 ??d1 ??d2 ??d3", low_four}});
  traits.precise_store_code.reset();
  traits.lbr_call_stack = true;
  traits.precise = {{"=????", low_four}};
  traits.late_ack = true;
  traits.shortest_period = 32;
  traits.shortest_precise_instructions_period = 128;
  return traits;
}

Traits skylake() {
  Traits traits = renamed(haswell(), "Skylake", "skl", {78, 85, 94, 142, 158, 165, 166});
  traits.cache = CacheColumn::skylake;
  traits.constraints =
      with_fixed_events({{"01c0", pmc(1)}, {"??d0 ??d1 ??d2 ??cd ??c6", low_four}});
  traits.lbr_depth = 32;
  traits.precise_cycles = 0x108000c0;
  traits.shortest_period.reset();
  traits.shortest_precise_instructions_period.reset();
  return traits;
}

Traits amd_family_10h() {
  return {.name = "AMD family 10h",
          .libpfm_name = "amd64_fam10h_barcelona",
          .family = 0x10,
          .amd = true,
          .generic = {0x0076, 0x00c0, 0x0080, 0x0081, 0x00c2, 0x00c3, unsupported, unsupported,
                      0x00d0, 0x00d1},
          .cache = CacheColumn::amd};
}

Traits amd_family_15h() {
  const auto two_pipe_groups = [](std::uint64_t umask) {
    return (umask & 0xf0) != 0 && (umask & 0x0f) != 0;
  };
  const auto combined = [](std::uint64_t umask) { return std::popcount(umask) >= 2; };
  Traits traits = renamed(amd_family_10h(), "AMD family 15h", "amd64_fam15h_interlagos", {});
  traits.family = 0x15;
  traits.constraints = {{"000", pmc(3), two_pipe_groups},
                        {"004", pmc(3), combined},
                        {"031", pmc(), combined},
                        {"003 00b 00d 02d", pmc(3)},
                        {"02e", pmc(0, 3)},
                        {"08f 187 188", pmc(0)},
                        {"023 031 043 045 046 054 055", pmc(0, 1, 2)},
                        {"0db 0dc 0dd 0de 0df 1d6 1d8", general},
                        {"1c0 ?0? ?1?", pmc(3, 4, 5)},          // Floating point.
                        {"?6? ?7? ?8? ?9? ?d?", pmc(0, 1, 2)},  // L2, fetch and decode.
                        {"?a? ?b? ?e? ?f?", pmc()}};            // Unassigned, or the northbridge's.
  return traits;
}

}  // namespace

bool Traits::is_offcore(std::uint64_t code) const {
  return std::count(offcore_codes.begin(), offcore_codes.end(),
                    code & arch::x86::EventSelect::code) != 0;
}

bool Traits::is_load_latency(std::uint64_t code) const {
  return load_latency_code == (code & arch::x86::EventSelect::code);
}

const Traits* find_traits(unsigned family, unsigned model) {
  static const std::vector<Traits> all{
      core2(),           atom(),       silvermont(), nehalem(), westmere(),       sandy_bridge(),
      sandy_bridge_ep(), ivy_bridge(), haswell(),    skylake(), amd_family_10h(), amd_family_15h()};
  for (const Traits& traits : all) {
    const auto& models = traits.models;
    if (traits.family == family &&
        (models.empty() || std::count(models.begin(), models.end(), model) != 0)) {
      return &traits;
    }
  }
  return nullptr;
}

}  // namespace pmusim::driver::x86
