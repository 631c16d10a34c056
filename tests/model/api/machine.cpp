#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "pmusim/machine.hpp"

namespace pmusim {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr std::uint64_t user_cycles = 0x41003c;
constexpr std::uint64_t interrupting = 0x100000;
const MachineOptions ideal{.timing = Timing{}};

void start_sampling(Machine& machine, std::uint64_t period, std::uint64_t select = user_cycles) {
  machine.write("LVTPC", 0x400);
  machine.write("IA32_PMC0", -period);
  machine.write("IA32_PERFEVTSEL0", select | interrupting);
}

void serve(Machine& machine, std::uint64_t period) {
  machine.write("IA32_PMC0", -period);
  machine.write("IA32_PERF_GLOBAL_OVF_CTRL", 1);
  machine.write("LVTPC", 0x400);
}

TEST(Machine, EveryCpuCanBeMadeAgainAndAgainAndSideBySide) {
  Machine first("skylake", ideal);
  first.write(0x186, user_cycles);
  for (const std::string_view cpu : cpu_names()) {
    Machine other(cpu);
    other.run(7);
    first.run(1);
    EXPECT_EQ(other.now(), 7U) << cpu;
  }
  EXPECT_EQ(first.read(0xc1), cpu_names().size());
}

TEST(Machine, AccessesCostTheirLatencies) {
  Machine machine("haswell");
  machine.write("ia32_pmc0", 5);
  EXPECT_EQ(machine.read(0xc1), 5U);
  EXPECT_EQ(machine.rdpmc(0), 5U);
  EXPECT_EQ(machine.cpuid(0xa).eax & 0xff, 3U);
  machine.store(0x1000, 9);
  EXPECT_EQ(machine.load(0x1000), 9U);
  EXPECT_EQ(machine.peek("IA32_PMC0"), 5U);
  EXPECT_EQ(machine.now(), 40U + 3 * 20);
}

TEST(Machine, AFaultSaysWhyAndTheMachineGoesOn) {
  Machine machine("haswell");
  EXPECT_THAT([&] { machine.write(0x38e, 1); }, ThrowsMessage<Fault>(HasSubstr("read-only")));
  EXPECT_THROW(machine.read(0x1234), Fault);
  EXPECT_THROW(machine.rdpmc(99), Fault);
  EXPECT_EQ(machine.read(0x38e), 0U);
  EXPECT_EQ(machine.now(), 40U + 3 * 20);
}

TEST(Machine, AWrongNameIsRefusedWithTheNearest) {
  const auto suggests = [](const char* name) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(name));
  };
  Machine machine("haswell");
  EXPECT_THAT([] { Machine("skylak").now(); }, suggests("\"skylake\""));
  EXPECT_THAT([&] { machine.read("IA32_PCM0"); }, suggests("IA32_PMC0"));
  EXPECT_THAT([&] { machine.signal("llc_miss"); }, suggests("llc_misses"));
  EXPECT_THAT([&] { machine.peek(0x1234); }, suggests("0x1234"));
  EXPECT_THAT([&] { machine.total(Signal{999}); }, suggests("999"));
}

TEST(Machine, ARawEventNamesTheSignalThatItsCounterCounts) {
  Machine machine("haswell", ideal);
  machine.write("IA32_PERFEVTSEL0", 0x4101a2);
  machine.run(10, {{machine.signal("r01a2"), 3}, {Signal::llc_misses, 2}});
  EXPECT_EQ(machine.peek("IA32_PMC0"), 30U);
  EXPECT_EQ(machine.total(machine.signal(0x01a2)), 30U);
  EXPECT_EQ(machine.total(machine.signal("r412e")), 20U);
}

TEST(Machine, APmiThatFallsDueInAnAccessIsTakenBeforeItReturns) {
  Machine machine("haswell");
  Cycle taken = 0;
  machine.on_pmi([&](const InterruptFrame& frame) { taken = frame.cycle; });
  start_sampling(machine, 100);
  machine.run(100 + 15);  // Due 30 after the overflow: 15 into the read, which takes 20.
  EXPECT_EQ(machine.pmis(), 0U);
  machine.read(0xc1);
  EXPECT_EQ(taken, 3U * 40 + 115 + 20);
}

TEST(Machine, APmiEndsAHalt) {
  Machine machine("haswell", {.timing = Timing{.pmi_latency = 30}});
  start_sampling(machine, 100);
  machine.run(100);
  machine.halt(1000);
  EXPECT_EQ(machine.now(), 130U);
}

TEST(Machine, AHandlerThatFindsNothingMustClaim) {
  for (const bool claims : {false, true}) {
    Machine machine("haswell", {.timing = Timing{.pmi_latency = 30}});
    machine.on_pmi([&](const InterruptFrame&) {
      if (claims) machine.claim();
    });
    start_sampling(machine, 100);
    machine.run(100);
    serve(machine, 1000);
    machine.run(100);
    if (claims) {
      EXPECT_THAT(machine.warnings(), IsEmpty());
    } else {
      EXPECT_THAT(machine.warnings(), ElementsAre(Field(&Warning::kind, "unclaimed-nmi")));
    }
    EXPECT_THROW(machine.claim(), std::logic_error);
  }
}

TEST(Machine, WhatAHandlerThrowsComesOutAndStopsTheMachine) {
  for (const Engine engine : {Engine::skip, Engine::step}) {
    Machine machine("haswell", {.timing = Timing{}, .engine = engine});
    machine.on_pmi([](const InterruptFrame&) { throw std::domain_error("mine"); });
    start_sampling(machine, 100);
    EXPECT_THROW(machine.run(1000), std::domain_error);
    EXPECT_EQ(machine.now(), 100U);
    EXPECT_THAT([&] { machine.run(1); }, ThrowsMessage<std::logic_error>(HasSubstr("handler")));
  }
}

TEST(Machine, RepeatSkipsWhatItCan) {
  Machine machine("haswell", {.timing = Timing{}, .max_steps = 1000});
  machine.write("IA32_PERFEVTSEL0", 0x4100c4);
  machine.repeat(1'000'000'000'000,
                 {{.cycles = 3, .ip = 0x1000}, {.branch = Branch{.to = 0x1000}}});
  EXPECT_EQ(machine.now(), 4'000'000'000'000U);
  EXPECT_EQ(machine.peek("IA32_PMC0"), 1'000'000'000'000U);
}

TEST(Machine, ALoopABatchAndSingleCyclesTakeTheSamePmis) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    const std::uint64_t period = 200 + random() % 300;
    const std::vector<std::uint8_t> levels(2000, static_cast<std::uint8_t>(1 + random() % 4));
    const SignalLevel level{Signal::instructions, levels[0]};
    const SignalLane lane{Signal::instructions, levels};
    const auto pmis = [&](const std::function<void(Machine&)>& workload) {
      Machine machine("skylake");
      std::vector<std::pair<Cycle, Address>> frames;
      machine.on_pmi([&](const InterruptFrame& frame) {
        frames.emplace_back(frame.cycle, frame.ip);
        serve(machine, period);
      });
      start_sampling(machine, period, 0x4100c0);
      workload(machine);
      return frames;
    };
    const auto expected = pmis([&](Machine& machine) {
      for (int cycle = 0; cycle < 2000; ++cycle) machine.run(1, {level});
    });
    ASSERT_GE(expected.size(), 2000U / (500 + 30));
    EXPECT_EQ(pmis([&](Machine& m) {
                m.repeat(1000, {{.cycles = 2, .signals = {&level, 1}}});
              }),
              expected);
    EXPECT_EQ(pmis([&](Machine& m) {
                m.run_batch({.cycles = 2000, .lanes = {&lane, 1}});
              }),
              expected);
  }
}

TEST(Machine, ALimitNamesTheOptionThatRaisesIt) {
  Machine brief("haswell", {.max_cycles = 10});
  EXPECT_THAT([&] { brief.run(11); }, ThrowsMessage<RunError>(HasSubstr("option max_cycles")));

  Machine stormy("haswell", {.max_storm = 5});
  stormy.on_pmi([&](const InterruptFrame&) { serve(stormy, 100); });
  start_sampling(stormy, 100, 0x43003c);
  EXPECT_THAT([&] { stormy.run(1000); }, ThrowsMessage<RunError>(HasSubstr("option max_storm")));

  EXPECT_THROW(Machine("haswell", {.timing = Timing{.pmi_latency = ~Cycle{0}}}),
               std::invalid_argument);
}

TEST(Machine, CanBeInspectedAndFinishedPastItsLimitOfSteps) {
  Machine machine("haswell", {.max_steps = 10});
  machine.write("IA32_PMC0", 5);
  const auto read_for_ever = [&] {
    for (;;) machine.read("IA32_PMC0");
  };
  EXPECT_THROW(read_for_ever(), RunError);
  EXPECT_EQ(machine.peek("IA32_PMC0"), 5U);
  EXPECT_NO_THROW(machine.finish());
}

TEST(Machine, TracesStartWithOneCallAndAWaveformAppearsOnlyAtTheEnd) {
  const std::filesystem::path folder = testing::TempDir() + "machine" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::ostringstream timeline;
  {
    Machine machine("haswell", ideal);
    EXPECT_THROW(machine.record_vcd(folder / "missing/a.vcd"), std::runtime_error);
    machine.record_vcd(folder / "a.vcd");
    machine.print_timeline(timeline);
    start_sampling(machine, 100);
    machine.run(123);
    EXPECT_FALSE(std::filesystem::exists(folder / "a.vcd"));
  }
  std::ostringstream vcd;
  vcd << std::ifstream(folder / "a.vcd").rdbuf();
  EXPECT_THAT(vcd.str(), HasSubstr("\n#123\n"));
  EXPECT_THAT(timeline.str(), HasSubstr("100  overflow"));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace pmusim
