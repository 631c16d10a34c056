// Intel's counters, freezes, filters and topdown metrics.
#include "tests/model/x86/rig.hpp"

namespace pmusim::x86_test {
namespace {

namespace signals = model::signals;

Kinds warnings_of_enabling(const char* cpu, unsigned counter, std::uint64_t code) {
  Rig rig(cpu);
  rig.write(0x186 + counter, counting | code);
  return rig.warnings();
}

TEST(Constraints, AnEventCountsOnlyOnItsOwnCounters) {
  const Kinds wrong{"wrong-counter"};
  EXPECT_EQ(warnings_of_enabling("ivybridge", 0, 0x01cd), wrong);
  EXPECT_EQ(warnings_of_enabling("ivybridge", 3, 0x01cd), Kinds{});
  EXPECT_EQ(warnings_of_enabling("haswell", 0, 0x01cd), Kinds{});
  EXPECT_EQ(warnings_of_enabling("broadwell", 0, 0x0aa3), wrong);
  EXPECT_EQ(warnings_of_enabling("broadwell", 0, 0x06a3), Kinds{});
  EXPECT_EQ(warnings_of_enabling("icelake", 4, 0x81d0), wrong);
  EXPECT_EQ(warnings_of_enabling("icelake", 4, 0x04a3), Kinds{});
  EXPECT_EQ(warnings_of_enabling("sapphirerapids", 1, 0x02cd), wrong);
  for (const std::uint64_t drivers_name : {0x0100U, 0x0300U, 0x0400U, 0x8000U}) {
    EXPECT_EQ(warnings_of_enabling("icelake", 0, drivers_name), wrong);
  }
}

TEST(Perfmon5, ItsRegistersTakeExactlyTheirOwnBits) {
  Rig rig("icelake");
  EXPECT_EQ(rig.read(0x38f), 0xffU);
  const std::vector<std::pair<RegisterNumber, std::uint64_t>> masks{
      {0x186, 0x4ffffffff}, {0x38d, 0x11110000ffff}, {0x38f, 0x1000f000000ff}, {0x3f1, 0xf000000ff},
      {0x3f2, 0xff00000f},  {0x3f7, 0x7fff17},       {0x329, 0xffffffff},      {0x30c, minus(1)}};
  for (const auto& [number, mask] : masks) {
    for (unsigned bit = 0; bit < 64; ++bit) {
      EXPECT_EQ(rig.faults(number, 1ULL << bit), (mask >> bit & 1) == 0) << number << ' ' << bit;
    }
  }
}

TEST(Freeze, ClearsTheEnablesUpToPerfmon3AndSetsStatusBitsLater) {
  for (const char* cpu : {"broadwell", "icelake"}) {
    Rig rig(cpu);
    rig.write(0x1d9, 0x1801);
    rig.write(0x38f, 1);
    rig.write(0x4c1, minus(10));
    rig.write(0x186, counting | interrupting | 0x3c);
    rig.run(25);
    EXPECT_EQ(rig.read(0xc1), 0U);
    const Words old{0x1800, 0, 1};
    const Words streamlined{0x1801, 1, 0x0c00000000000001};
    EXPECT_EQ((Words{rig.read(0x1d9), rig.read(0x38f), rig.read(0x38e)}),
              chip(cpu).perfmon == 3 ? old : streamlined);
    EXPECT_NE(rig.device.hardware().lbr_gate(BranchKind::jump, Mode::user), nullptr);
    rig.write(0x390, rig.read(0x38e));
    rig.write(0x38f, 1);
    rig.write(0x1d9, 0x1801);
    rig.run(5);
    EXPECT_EQ(rig.read(0xc1), 5U);
    EXPECT_EQ(rig.device.hardware().lbr_gate(BranchKind::jump, Mode::user), nullptr);
  }
}

TEST(Freeze, OneThatSoftwareRestoresAndNeverUndoesIsReported) {
  // Software that only counts may well pause in this way.
  for (const bool samples : {true, false}) {
    Rig rig("skylake");
    rig.write(0x186, counting | (samples ? interrupting : 0) | 0x3c);
    rig.write(0x391, 1ULL << 59);
    rig.run(1000);
    EXPECT_EQ(rig.read(0xc1), 0U);
    EXPECT_EQ(rig.warnings(), samples ? Kinds{"left-frozen"} : Kinds{});
  }
}

TEST(Frontend, TheEventCountsWhatTheRegisterNames) {
  Rig rig("skylake");
  const std::vector<SignalLevel> misses{{rig.signal(0x01c6, 0x11), 1},
                                        {rig.signal(0x01c6, 0x12), 3}};
  rig.write(0x186, counting | 0x01c6);
  rig.write(0x3f7, 0x11);
  rig.run(10, misses);
  EXPECT_EQ(rig.read(0xc1), 10U);
  rig.write(0x3f7, 0x12);
  rig.run(10, misses);
  EXPECT_EQ(rig.read(0xc1), 40U);
  EXPECT_FALSE(Rig("broadwell").has(0x3f7));
}

void start_topdown(Rig& rig) {
  rig.write(0x38d, 0xb000);
  rig.write(0x38f, 0x1000800000001);
}

TEST(Slots, EachCycleHasThePipelinesWidth) {
  for (const auto& [cpu, width] : {std::pair{"icelake", 5U}, {"sapphirerapids", 6U}}) {
    Rig rig(cpu);
    start_topdown(rig);
    rig.write(0x186, counting | 0x01a4);
    rig.run(100);
    rig.device.halt(50);
    EXPECT_EQ(rig.read(0x30c), 100 * width);
    EXPECT_EQ(rig.read(0xc1), 100 * width);
  }
}

TEST(Slots, TheQuietCyclesAllowForTheWidth) {
  Rig rig("icelake");
  start_topdown(rig);
  rig.write(0x30c, minus(51));
  EXPECT_EQ(rig.device.quiet_cycles(Mode::user, 1), 10U);
  EXPECT_EQ(rig.device.retire({.cycles = 100}), 11U);
}

TEST(Topdown, EachShareIsCutToWhatIsLeftOfTheWidth) {
  Rig rig("icelake");
  start_topdown(rig);
  rig.run(51,
          {{Signal::uops_retired, 3}, {signals::bad_speculation, 1}, {signals::frontend_bound, 4}});
  EXPECT_EQ(rig.rdpmc(0x20000000), 0x00333399U);  // 3, 1, 1 and 0 fifths.
}

TEST(Topdown, TheSecondLevelIsCutToItsParent) {
  Rig rig("sapphirerapids");
  start_topdown(rig);
  rig.run(85, {{Signal::uops_retired, 2}, {signals::heavy_ops, 5}, {signals::memory_bound, 2}});
  EXPECT_EQ(rig.read(0x329), 0x55000055aa000055U);
}

TEST(Topdown, NeedsItsOwnEnable) {
  Rig rig("icelake");
  rig.write(0x38d, 0x3000);
  rig.write(0x38f, 0x800000000);
  rig.run(10);
  EXPECT_EQ(rig.read(0x30c), 50U);
  EXPECT_EQ(rig.read(0x329), 0U);
}

TEST(Topdown, ASavedValueReadsBackAfterFixed3) {
  Rig rig("icelake");
  rig.write(0x30c, 1'000'000);
  rig.write(0x329, 0x66331a4c);
  EXPECT_EQ(rig.read(0x329), 0x66331a4cU);
  rig.write(0x329, 0);
  EXPECT_EQ(rig.read(0x329), 0U);
}

TEST(Topdown, AWrapSetsBit48AndKeepsTheShares) {
  Rig rig("icelake");
  start_topdown(rig);
  rig.run((1ULL << 48) / 5 + 10);
  EXPECT_EQ(rig.read(0x38e), 0x1000800000000U);
  EXPECT_EQ(rig.read(0x329), 0xcc000033U);
  EXPECT_TRUE(rig.device.pmi());
}

}  // namespace
}  // namespace pmusim::x86_test
