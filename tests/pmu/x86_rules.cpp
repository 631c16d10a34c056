// The x86 driver's rules for groups, the order of its writes, and what it says of its events.
#include <gmock/gmock.h>

#include "booted.hpp"
#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "pmu/x86/traits.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using text::cat;
using Specs = std::vector<std::string>;

/// The group's counters, or its errno.
std::string placed(const std::string& cpu, const Specs& specs) {
  const Booted machine({cpu});
  const auto outcome = machine.schedule(specs);
  if (const auto* refusal = std::get_if<driver::Refusal>(&outcome))
    return std::string(name_of(refusal->error));
  std::string counters;
  for (const driver::Slot& slot : std::get<driver::Plan>(outcome).slots)
    counters +=
        cat(counters.empty() ? "" : " ", machine.firmware.driver().counter_name(slot.counter));
  return counters;
}

driver::Plan plan_of(const std::string& cpu, const Specs& specs) {
  return std::get<driver::Plan>(Booted({cpu}).schedule(specs));
}

TEST(X86Groups, MetricsTakeNoCounter) {
  Specs group{
      "slots",  "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound",
      "cycles", "instructions",     "ref-cycles"};
  group.resize(16, "r00c4");
  EXPECT_EQ(placed("icelake", group),
            "fixed3 metric0 metric1 metric2 metric3 fixed1 fixed0 fixed2 "
            "pmc0 pmc1 pmc2 pmc3 pmc4 pmc5 pmc6 pmc7");
  group.emplace_back("r00c4");
  EXPECT_EQ(placed("icelake", group), "EINVAL");
  EXPECT_EQ(placed("icelake", {"slots", "r8400"}), "fixed3 pmc0");
  EXPECT_EQ(placed("sapphirerapids", {"slots", "r8400"}), "fixed3 metric4");
  EXPECT_EQ(placed("sapphirerapids", {"topdown-retiring"}), "EINVAL");
  EXPECT_EQ(placed("sapphirerapids", {"cycles", "slots", "topdown-retiring"}), "EINVAL");
}

TEST(X86Groups, TheAuxiliaryEventMustComeFirst) {
  EXPECT_EQ(placed("sapphirerapids", {"mem-loads:pp"}), "ENODATA");
  EXPECT_EQ(placed("sapphirerapids", {"mem-loads:pp", "r8203"}), "ENODATA");
  EXPECT_EQ(placed("sapphirerapids", {"cycles", "r8203", "mem-loads:pp"}), "fixed1 pmc0 pmc1");
  EXPECT_EQ(placed("icelake", {"mem-loads:pp"}), "pmc0");
}

TEST(X86Groups, UnbiasedSamplingHasItsOwnCounters) {
  EXPECT_EQ(placed("sapphirerapids", {"cycles:ppp", "instructions:ppp"}), "pmc0 fixed0");
  EXPECT_EQ(placed("sapphirerapids", {"cycles:ppp", "r02cd:pp"}), "EINVAL");
  EXPECT_EQ(placed("sapphirerapids", {"instructions:pp"}), "pmc1");
  EXPECT_EQ(placed("icelake", {"cycles:p"}), "fixed1");
  EXPECT_EQ(placed("sandybridge", {"cycles:ppp"}), "EOPNOTSUPP");
  for (const char* cpu : {"ivybridge", "haswell", "broadwell", "skylake", "skylake-sp"})
    EXPECT_EQ(plan_of(cpu, {"cycles:ppp"}).slots.at(0), (driver::Slot{1, 0x108001c0})) << cpu;
}

TEST(X86Groups, HighestPrecisionIsWhatTheEventCanHave) {
  EXPECT_EQ(plan_of("skylake", {"cycles:P"}).slots.at(0).code, 0x108001c0U);
  EXPECT_EQ(plan_of("sandybridge", {"cycles:P"}).slots.at(0).code, 0x108001c2U);
  EXPECT_EQ(placed("sapphirerapids", {"r01c0:P"}), "pmc1");
  EXPECT_EQ(placed("skylake", {"ref-cycles:P"}), "fixed2");
  EXPECT_EQ(placed("amd-zen4", {"cycles:P"}), "pmc0");
}

TEST(X86Groups, EachGenerationHasItsOwnLimits) {
  EXPECT_EQ(placed("broadwell", {"r0148", "r0aa3"}), "EINVAL");
  EXPECT_EQ(placed("broadwell", {"r0148", "r06a3"}), "pmc2 pmc0");
  EXPECT_EQ(placed("ivybridge", {"r01cd"}), "pmc3");
  EXPECT_EQ(placed("atom", {"instructions", "cycles", "ref-cycles"}), "fixed0 fixed1 fixed2");
  EXPECT_EQ(placed("icelake", {"r2000c4"}), "EINVAL");  // AnyThread
  const auto fits_beside_four_loads = [](const char* cpu, const char* spec) {
    return placed(cpu, {"r81d0", "r81d0", "r81d0", "r81d0", spec}) != "EINVAL";
  };
  for (const char* cpu : {"icelake", "sapphirerapids"}) {
    EXPECT_TRUE(fits_beside_four_loads(cpu, "r04a3"));
    EXPECT_EQ(fits_beside_four_loads(cpu, "r010e"), cpu == std::string("icelake"));
    EXPECT_EQ(fits_beside_four_loads(cpu, "r0ca3"), cpu == std::string("sapphirerapids"));
  }
}

TEST(X86Groups, LlcMissesHaveEachCpusOffcoreValue) {
  const auto value = [](const char* cpu) {
    return plan_of(cpu, {"LLC-load-misses"}).registers.at(0).value;
  };
  EXPECT_EQ(value("broadwell"), 0x1fbc000001U);
  EXPECT_EQ(value("skylake-sp"), 0x3ffc020001U);
  EXPECT_EQ(value("icelake"), 0x3ffc020001U);
  EXPECT_EQ(value("sapphirerapids"), 0x3fbfc00001U);
  EXPECT_EQ(plan_of("sapphirerapids", {"LLC-load-misses"}).slots.at(0).code, 0x012aU);
}

TEST(X86Groups, AFrontendValueMustFitItsMask) {
  for (const char* cpu : {"skylake", "skylake-sp", "icelake"}) {
    EXPECT_EQ(placed(cpu, {"cpu/event=0xc6,umask=1,frontend=0x8/"}), "EINVAL");
    EXPECT_EQ(placed(cpu, {"cpu/event=0xc6,umask=1,frontend=0x11/"}), "pmc0");
  }
}

TEST(X86Groups, PairsAndSinglesFitWhileTheyNeedAtMostSixCounters) {
  EXPECT_EQ(placed("amd-zen2", {"r0f03", "r0f03", "r0f03"}), "pmc0 pmc2 pmc4");
  const Booted machine({"amd-zen4"});
  for (unsigned size = 1; size <= 7; ++size) {
    for (unsigned pairs = 0; pairs < 1U << size; ++pairs) {
      Specs group;
      for (unsigned at = 0; at < size; ++at)
        group.emplace_back((pairs >> at & 1) != 0 ? "r0f03" : "cycles");
      const auto outcome = machine.schedule(group);
      const auto* plan = std::get_if<driver::Plan>(&outcome);
      const int needed = static_cast<int>(size) + std::popcount(pairs);
      ASSERT_EQ(plan != nullptr, needed <= 6) << text::listed(group);
      if (plan == nullptr) continue;
      unsigned used = 0;
      for (unsigned at = 0; at < size; ++at)
        used |= ((pairs >> at & 1) != 0 ? 3U : 1U) << plan->slots[at].counter;
      EXPECT_EQ(std::popcount(used & 0x3f), needed) << text::listed(group);
    }
  }
}

/// Keeps the driver's writes and sentences.
struct Watched : Booted, model::Observer {
  explicit Watched(const std::string& cpu) : Booted({cpu}) { system.device().watch(*this); }

  void on_happening(Cycle /*cycle*/, const model::Happening& happening) override {
    if (const auto* access = std::get_if<model::happening::Access>(&happening)) {
      if (access->write) writes.emplace_back(access->address.number, access->value);
      if (!access->write) reads.push_back(access->address.number);
    } else if (const auto* decision = std::get_if<arch::Decision>(&happening)) {
      const bool is_standing = decision->kind == arch::Decision::Kind::standing;
      (is_standing ? standings[decision->event] : said).push_back(decision->text);
    }
  }

  void open(const std::string& name, const std::string& spec, driver::EventRequest request = {}) {
    request.name = name;
    request.spec = driver::parse_event(spec);
    ASSERT_FALSE(firmware.driver().open(request));
  }
  void enable(const Specs& names) { firmware.driver().enable(names); }
  void disable(const Specs& names) { firmware.driver().disable(names); }

  std::vector<std::pair<RegisterNumber, std::uint64_t>> writes;
  std::vector<RegisterNumber> reads;
  Specs said;
  std::map<std::string, Specs> standings;
};

TEST(X86Writes, APairIsPresetThenMergedThenEnabled) {
  Watched machine("amd-zen2");
  machine.open("flops", "r0f03", {.period = 1000});
  machine.enable({"flops"});
  EXPECT_THAT(machine.writes,
              ElementsAre(Pair(0xc0010201, 0xfffffffffc18), Pair(0xc0010203, 0xffff),
                          Pair(0xc0010202, 0xf004000ff), Pair(0xc0010200, 0x530f03)));
  machine.writes.clear();
  machine.disable({"flops"});
  machine.writes.resize(2);
  EXPECT_THAT(machine.writes, ElementsAre(Pair(0xc0010200, 0x130f03), Pair(0xc0010202, 0)));
}

TEST(X86Writes, AnUpdateZeroesTheSlotsAndThenTheMetricsOnce) {
  Watched machine("icelake");
  machine.open("slots", "slots");
  machine.open("retiring", "topdown-retiring", {.leader = "slots"});
  machine.open("back", "topdown-be-bound", {.leader = "slots"});
  machine.enable({"slots"});
  machine.system.core().execute(Work{.cycles = 100});
  machine.writes.clear();
  machine.disable({"slots"});
  EXPECT_THAT(machine.writes, ElementsAre(Pair(0x38f, 0), Pair(0x38d, 0), Pair(0x30c, 0),
                                          Pair(0x329, 0), Pair(0x38f, 0x1000f000000ff)));
}

TEST(X86Writes, LoadLatencyHasASecondEnableBitOnlyBeforeAdaptiveRecords) {
  Watched machine("skylake-sp");
  machine.open("slow", "mem-loads:pp", {.period = 1000});
  machine.enable({"slow"});
  EXPECT_THAT(machine.writes,
              testing::IsSupersetOf({Pair(0x186U, 0x4301cdUL), Pair(0x3f1U, 0x100000001UL)}));
}

TEST(X86Writes, ThePreciseUsersOfAnLbrNeedNoneOfItsRegisters) {
  Watched machine("sapphirerapids");
  machine.open("e", "cycles:upp", {.period = 1000, .branches = driver::BranchFilter{}});
  machine.enable({"e"});
  machine.system.core().execute(Work{.cycles = 1500});
  ASSERT_EQ(machine.firmware.driver().find("e")->sample_count, 1U);
  EXPECT_THAT(machine.reads, testing::Not(testing::Contains(arch::x86::msr::arch_lbr_from0)));
}

TEST(Standing, APlacementBlamesOnlyCountersThatItWouldHavePreferred) {
  Watched machine("haswell");
  machine.open("a", "branches");
  machine.open("b", "branch-misses");
  machine.enable({"a", "b"});
  EXPECT_THAT(machine.said,
              ElementsAre("a goes on pmc0: any general counter can count it",
                          "b goes on pmc1: any general counter can count it, and pmc0 is taken"));
}

TEST(Standing, AnEventThatWaitsSaysWhy) {
  Watched machine("ivybridge");
  machine.open("a", "r0148");
  machine.open("b", "r08a3");
  machine.open("member", "branches", {.leader = "b"});
  machine.open("behind", "branches");
  machine.open("other", "cycles", {.task = "x"});
  machine.enable({"a", "b", "behind", "other"});
  machine.disable({"a"});
  const std::string clash = "waiting: only pmc2 can count them (a and b)";
  EXPECT_THAT(machine.standings["a"], ElementsAre("off: disabled", "on pmc2", "off: disabled"));
  EXPECT_THAT(machine.standings["b"], ElementsAre("off: disabled", clash, "on pmc2"));
  EXPECT_THAT(machine.standings["member"], ElementsAre("off: disabled", clash, "on pmc0"));
  EXPECT_THAT(
      machine.standings["behind"],
      ElementsAre("off: disabled", "waiting: a group ahead of it did not fit, b's", "on pmc1"));
  EXPECT_THAT(machine.standings["other"],
              ElementsAre("off: disabled", "waiting: task x is not running"));
}

TEST(X86Driver, ClaimsEveryPmiAndKeepsEveryCountWhenThrottlingMeetsAStop) {
  for (const char* cpu : {"amd-fam10h", "amd-zen2", "amd-zen4", "icelake"}) {
    for (unsigned latency = 0; latency < 700; latency += 13) {
      const std::string text = cat(R"({"cpu": ")", cpu, R"(", "driver": {"samples_per_tick": 1},
        "timing": {"pmi_latency": )",
                                   latency, R"(}, "steps": [
        {"open": "a", "event": "cycles:u", "period": 100}, {"open": "b", "event": "cycles:u", "period": 60},
        {"enable": ["a", "b"]}, {"run": 100}, {"disable": ["a", "b"]}, {"run": 2000},
        {"expect": {"warnings": [], "events": {"a": {"count": 100}, "b": {"count": {"min": 60, "max": 100}}}}}]})");
      ASSERT_EQ(play(text).failures(), "") << cpu << ", latency " << latency;
    }
  }
}

TEST(X86Driver, CountsAWrapOfTheSlotsOnceWhereverItsPmiLands) {
  for (unsigned latency = 0; latency < 400; latency += 7) {
    const std::string text =
        cat(R"({"cpu": "icelake", "timing": {"pmi_latency": )", latency, R"(}, "steps": [
      {"open": "slots", "event": "slots:u"}, {"open": "retiring", "event": "topdown-retiring", "group": "slots"},
      {"enable": "slots"}, {"run": "(1 << 48) / 5 + 1"}, {"disable": "slots"}, {"run": 1000},
      {"expect": {"warnings": [], "pmis": 1, "events": {"slots": {"count": "((1 << 48) / 5 + 1) * 5"}}}}]})");
    ASSERT_EQ(play(text).failures(), "") << "latency " << latency;
  }
}

TEST(Traits, EveryBuiltInTableIsValid) {
  int tables = 0;
  for (const unsigned family : {6U, 0x10U, 0x15U, 0x17U, 0x19U}) {
    for (unsigned model = 0; model < 256; ++model) {
      const auto* traits = driver::x86::find_traits(family, model);
      if (traits == nullptr) continue;
      ++tables;
      EXPECT_EQ(validate(*traits).value_or(driver::x86::BadTrait{}).problem, "") << traits->name;
    }
  }
  EXPECT_GT(tables, 4 * 256);
}

TEST(Traits, ABadValueIsNamedWithItsRange) {
  const auto complaint_of = [](const auto& spoil) {
    driver::x86::Traits traits = *driver::x86::find_traits(6, 60);
    spoil(traits);
    return validate(traits).value_or(driver::x86::BadTrait{}).problem;
  };
  EXPECT_EQ(complaint_of([](auto& t) { t.general_counters = 9; }),
            "general_counters must be from 1 to 8, not 9");
  EXPECT_THAT(complaint_of([](auto& t) { t.lbr_depth = 12; }), HasSubstr("power of two up to 32"));
  EXPECT_THAT(complaint_of([](auto& t) { t.constraints[0].events = "0x48"; }),
              HasSubstr("hex patterns"));
  EXPECT_THAT(complaint_of([](auto& t) { t.period_floors[0].multiple = 0; }),
              HasSubstr("period_floors"));
}

}  // namespace
}  // namespace pmusim::test
