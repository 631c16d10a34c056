// A small sampling driver under GoogleTest, with a fresh machine for each case.
#include <gtest/gtest.h>

#include <fstream>
#include <pmusim/machine.hpp>

namespace {

using pmusim::Signal;

/// The code under test: takes the ip at every `period`-th event in user mode.
class Sampler {
 public:
  Sampler(pmusim::Machine& machine, std::uint64_t event, std::uint64_t period)
      : machine_(machine), period_(period) {
    machine.on_pmi([this](const pmusim::InterruptFrame& frame) { handle(frame); });
    machine.write("LVTPC", deliver_as_nmi);
    machine.write("IA32_PMC0", -period);
    machine.write("IA32_PERFEVTSEL0", event | user_interrupt_enable);
  }

  std::vector<pmusim::Address> samples;
  bool unmasks = true;

 private:
  static constexpr std::uint64_t deliver_as_nmi = 0x400, user_interrupt_enable = 0x510000;

  void handle(const pmusim::InterruptFrame& frame) {
    samples.push_back(frame.ip);
    // What was counted since the overflow belongs to the next period.
    machine_.write("IA32_PMC0", machine_.read("IA32_PMC0") - period_);
    machine_.write("IA32_PERF_GLOBAL_OVF_CTRL", 1);
    if (unmasks) machine_.write("LVTPC", deliver_as_nmi);
  }

  pmusim::Machine& machine_;
  std::uint64_t period_;
};

constexpr std::uint64_t instructions = 0x00c0, llc_misses = 0x412e;

TEST(Sampler, SkidsByThePmiLatency) {
  pmusim::Machine machine("skylake");
  machine.record_vcd("skid.vcd");
  Sampler sampler(machine, instructions, 1000);

  machine.run({.cycles = 1500, .ip = 0x401000});

  // The PMI comes 30 cycles after the 1,000th instruction, and each is 4 bytes long.
  EXPECT_EQ(sampler.samples, std::vector<pmusim::Address>{0x401000 + 1030 * 4});
  machine.finish();
  EXPECT_TRUE(std::ifstream("skid.vcd"));
}

TEST(Sampler, ForgettingToUnmaskLosesTheNextPmi) {
  pmusim::Machine machine("haswell");
  Sampler sampler(machine, instructions, 1000);
  sampler.unmasks = false;

  machine.run(2500);

  EXPECT_EQ(sampler.samples.size(), 1U);
  ASSERT_EQ(machine.warnings().size(), 1U);
  EXPECT_EQ(machine.warnings()[0].kind, "lost-pmi");
}

class AnyLatency : public testing::TestWithParam<int> {};

TEST_P(AnyLatency, LosesNoSample) {
  pmusim::Timing timing = pmusim::default_timing("nehalem");
  timing.pmi_latency = static_cast<pmusim::Cycle>(GetParam());
  pmusim::Machine machine("nehalem", {.timing = timing});
  Sampler sampler(machine, llc_misses, 1000);

  machine.run(5000, {{Signal::llc_misses, 2}});
  machine.run(timing.pmi_latency);

  EXPECT_EQ(sampler.samples.size(), machine.total(Signal::llc_misses) / 1000);
  for (const pmusim::Warning& warning : machine.warnings()) ADD_FAILURE() << warning;
}

INSTANTIATE_TEST_SUITE_P(Sampler, AnyLatency, testing::Range(0, 300));

}  // namespace
