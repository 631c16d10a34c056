// What chips say of themselves, and which chips can be.
#include <functional>
#include <set>

#include "tests/model/x86/rig.hpp"

namespace pmusim::x86_test {
namespace {

TEST(Cpuid, LeafAIsAsDumpedFromRealParts) {
  const std::vector<std::pair<const char*, Words>> dumps{
      {"core2", {0x07280202, 0, 0, 0x0503}},
      {"atom", {0x07280203, 0, 0, 0x2501}},
      {"nehalem", {0x07300403, 0x40, 0, 0x0603}},
      {"westmere", {0x07300403, 4, 0, 0x0603}},
      {"sandybridge", {0x07300403, 0, 0, 0x0603}},
      {"ivybridge", {0x07300403, 0, 0, 0x0603}},
      {"haswell", {0x07300403, 0, 0, 0x0603}},
      {"silvermont", {0x07280203, 0, 0, 0x4503}},
      {"broadwell", {0x07300403, 0, 0, 0x0603}},
      {"skylake-sp", {0x07300404, 0, 0, 0x0603}},
      {"icelake", {0x08300805, 0, 0xf, 0x8604}},
      {"sapphirerapids", {0x08300805, 0, 0xf, 0x8604}}};
  for (const auto& [name, leaf] : dumps) EXPECT_EQ(Rig(name).cpuid(0xa), leaf) << name;
}

TEST(Cpuid, SignaturesAndHighestLeavesAreThoseOfRealParts) {
  const std::vector<std::pair<const char*, Words>> dumps{
      {"broadwell", {0x306d4, 0x14, 0x80000008}}, {"skylake-sp", {0x50654, 0x16, 0x80000008}},
      {"icelake", {0x606a6, 0x1b, 0x80000008}},   {"sapphirerapids", {0x806f8, 0x20, 0x80000008}},
      {"amd-zen2", {0x830f10, 0x10, 0x80000020}}, {"amd-zen4", {0xa10f11, 0x10, 0x80000028}}};
  for (const auto& [name, words] : dumps) {
    Rig rig(name);
    EXPECT_EQ((Words{rig.cpuid(1)[0], rig.cpuid(0)[0], rig.cpuid(0x80000000)[0]}), words) << name;
  }
}

TEST(Cpuid, NewerLeavesAreOnlyOnTheCpusThatHaveTheirFeatures) {
  EXPECT_EQ(Rig("sapphirerapids").cpuid(7)[3], 1U << 19);
  EXPECT_EQ(Rig("sapphirerapids").cpuid(7, 1)[3], 0U);
  EXPECT_EQ(Rig("sapphirerapids").cpuid(0x1c), (Words{0x4000000b, 7, 7, 0}));
  EXPECT_EQ(Rig("icelake").cpuid(7)[3], 0U);
  EXPECT_EQ(Rig("amd-zen4").cpuid(0x80000022), (Words{7, 0x106, 0, 0}));
  EXPECT_EQ(Rig("amd-zen2").cpuid(0x80000022), Words(4));
}

TEST(Capabilities, AreMadeOfTheChipsFormats) {
  const std::vector<std::pair<const char*, std::uint64_t>> values{
      {"core2", 0x00c2},         {"atom", 0x00c1},        {"nehalem", 0x11c3},
      {"silvermont", 0x32c1},    {"sandybridge", 0x31c3}, {"haswell", 0x32c4},
      {"broadwell", 0x32c4},     {"skylake-sp", 0x33c5},  {"icelake", 0xf4c5},
      {"sapphirerapids", 0xf4ff}};
  for (const auto& [name, value] : values) EXPECT_EQ(Rig(name).read(0x345), value) << name;
}

TEST(Capabilities, LinuxFindsPebsAndNoBtsOnEveryIntelCpu) {
  for (const Chip& hardware : model::x86::chips()) {
    if (!hardware.is_intel()) continue;
    Rig rig(hardware);
    EXPECT_EQ(rig.cpuid(1)[2], 0x8004U) << hardware.name;
    EXPECT_EQ(rig.read(0x1a0), 0x880U) << hardware.name;
  }
  EXPECT_GE(Rig("atom").cpuid(1)[0] & 0xf, 10U);
}

TEST(MiscEnable, KeepsOthersBitsButNotAChangeToThePmus) {
  Rig rig("skylake");
  rig.write(0x1a0, 0x1001);
  EXPECT_EQ(rig.read(0x1a0), 0x881U);
}

TEST(Lvtpc, DropsItsReservedBits) {
  Rig rig("haswell");
  rig.write(0x834, 0xffffffff);
  EXPECT_EQ(rig.read(0x834), 0x107ffU);
}

TEST(Chips, OneWithoutLbrOrPebsSaysSoAndLacksTheirRegisters) {
  Chip guest = chip("icelake");
  guest.lbr_depth = guest.pebs_counters = 0;
  Rig rig(guest);
  EXPECT_EQ(rig.read(0x345), 0xb000U);
  EXPECT_EQ(rig.read(0x1a0), 0x1880U);
  EXPECT_EQ(rig.cpuid(1)[3], 0U);
  for (const RegisterNumber number : {0x1c8U, 0x1c9U, 0x680U, 0x3f1U, 0x3f2U, 0x600U}) {
    EXPECT_FALSE(rig.has(number)) << number;
  }
  rig.write(0x1d9, 0x801);
  rig.branch(BranchKind::jump, 0x1000, 0x2000);
  EXPECT_FALSE(rig.device.hardware().records_branches());
}

TEST(Chips, AValueThatCannotBeHonouredIsNamedWithItsRange) {
  struct Case {
    const char* base;
    std::function<void(Chip&)> change;
    const char* complaint;
  };
  const std::vector<Case> cases{
      {"haswell", [](Chip& c) { c.general = 9; }, "general: from 1 to 8"},
      {"haswell", [](Chip& c) { c.fixed = 4; }, "fixed: from 0 to 3"},
      {"haswell", [](Chip& c) { c.width = 64; }, "width: from 32 to 63"},
      {"haswell", [](Chip& c) { c.lbr_depth = 12; }, "lbr_depth: 0, or a power of two"},
      {"haswell", [](Chip& c) { c.lbr_format = 6; }, "lbr_format: from 1 to 5"},
      {"haswell", [](Chip& c) { c.lbr_from = 0xc1; }, "lbr_from: 0x40 or 0x680"},
      {"haswell", [](Chip& c) { c.pebs_format = 5; }, "pebs_format: from 0 to 4"},
      {"haswell", [](Chip& c) { c.pebs_counters = 8; }, "pebs_counters: from 0 to 4"},
      {"haswell", [](Chip& c) { c.limits[0].events = "c0"; }, "limits: patterns of 4"},
      {"haswell", [](Chip& c) { c.limits[0].events = "??d3-d0"; }, "limits: patterns of 4"},
      {"haswell",
       [](Chip& c) {
         c.signals.push_back({Signal::branches, 0x3c});
       },
       "signals: codes"},
      {"haswell", [](Chip& c) { c.offcore.codes[1] = 0x01b7; }, "offcore.codes: codes"},
      {"icelake", [](Chip& c) { c.fixed = 3; }, "metrics: 0 without a fourth"},
      {"sapphirerapids", [](Chip& c) { c.lbr_depth = 4; }, "lbr_depth: 0, 8, 16 or 32"},
      {"amd-zen2", [](Chip& c) { c.general = 5; }, "general: 6"},
      {"amd-zen2", [](Chip& c) { c.lbr_depth = 16; }, "lbr_depth: 0 without PerfMonV2"},
      {"amd-zen4", [](Chip& c) { c.pebs_counters = 1; }, "pebs_counters: left out"}};
  for (const Case& one : cases) {
    Chip changed = chip(one.base);
    one.change(changed);
    const auto fault = validate(changed).value_or(model::x86::ChipFault{});
    EXPECT_TRUE((fault.field + ": " + fault.allowed).starts_with(one.complaint))
        << fault.field << ": " << fault.allowed;
    EXPECT_THROW(model::x86::describe(changed, {}), std::invalid_argument);
  }
}

TEST(Chips, EveryProbeHasANameOfItsOwnUnderItsModule) {
  for (const Chip& hardware : model::x86::chips()) {
    Rig rig(hardware);
    model::Probes probes;
    rig.device.hardware().add_probes(probes);
    std::set<std::string> names;
    for (const model::Probe& probe : probes) {
      EXPECT_TRUE(probe.scope.starts_with("pmu.")) << probe.scope;
      EXPECT_TRUE(names.insert(probe.name).second) << hardware.name << ' ' << probe.name;
    }
    for (unsigned counter = 0; counter < hardware.general + hardware.fixed; ++counter) {
      for (const std::string& name : rig.device.hardware().probes_on_path(counter)) {
        EXPECT_TRUE(names.contains(name)) << hardware.name << ' ' << name;
      }
    }
  }
}

TEST(Chips, AResetLeavesEveryRegisterAsInANewDevice) {
  for (const Chip& hardware : model::x86::chips()) {
    Rig used(hardware);
    const Rig fresh(hardware);
    for (const model::RegisterInfo& info : used.device.cpu().registers) {
      used.device.write(info.number, info.values.empty() ? info.settable : info.values[0]);
    }
    used.device.reset();
    used.write(0x834, 0x400);
    for (const model::RegisterInfo& info : used.device.cpu().registers) {
      EXPECT_EQ(used.read(info.number), fresh.device.hardware().peek(info.number))
          << hardware.name << ' ' << info.name;
    }
  }
}

}  // namespace
}  // namespace pmusim::x86_test
