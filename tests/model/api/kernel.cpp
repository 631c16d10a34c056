// What kernels and hypervisors do: mask and inject interrupts, and name their own routines.
#include <gmock/gmock.h>

#include <array>
#include <memory>
#include <sstream>

#include "pmusim/machine.hpp"
#include "pmusim/pmusim.h"

namespace pmusim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint64_t as_nmi = 0x400, on_fixed_vector = 0xf0;

struct Kernel {
  explicit Kernel(std::string_view cpu = "skylake") : machine(cpu, {.timing = Timing{}}) {
    machine.on_pmi([this](const InterruptFrame& frame) { taken_at.push_back(frame.cycle); });
  }
  void overflow_at_100(std::uint64_t lvtpc) {
    machine.write("LVTPC", lvtpc);
    machine.write("IA32_PMC0", -100ULL);
    machine.write("IA32_PERFEVTSEL0", 0x51003c);
  }
  void run_with_interrupts_off(Cycle cycles) {
    machine.set_interrupts(false);
    machine.run(cycles);
    machine.set_interrupts(true);
  }

  Machine machine;
  std::vector<Cycle> taken_at;
};

TEST(Interrupts, OffHoldsBackAPmiOnAFixedVector) {
  Kernel kernel;
  kernel.overflow_at_100(on_fixed_vector);
  kernel.run_with_interrupts_off(250);
  EXPECT_THAT(kernel.taken_at, ElementsAre(250));
}

TEST(Interrupts, OffDoesNotHoldBackAnNmi) {
  Kernel kernel;
  kernel.overflow_at_100(as_nmi);
  kernel.run_with_interrupts_off(250);
  EXPECT_THAT(kernel.taken_at, ElementsAre(100));
}

TEST(Interrupts, OffHoldsBackEveryPmiOfPower4EvenOneCycleAtATime) {
  Kernel kernel("power4");
  kernel.machine.inject_pmi(100);
  kernel.machine.set_interrupts(false);
  for (int cycle = 0; cycle < 250; ++cycle) kernel.machine.run(1);
  kernel.machine.set_interrupts(true);
  EXPECT_THAT(kernel.taken_at, ElementsAre(250));
}

TEST(Interrupts, AHandlersReturnTurnsThemBackOn) {
  Kernel kernel;
  kernel.machine.on_pmi([&](const InterruptFrame&) { kernel.machine.set_interrupts(false); });
  kernel.machine.inject_pmi();
  kernel.machine.inject_pmi();
  EXPECT_EQ(kernel.machine.pmis(), 2U);
}

TEST(Interrupts, AnInjectedPmiMustBeClaimedButAnotherDevicesNmiNeedNotBe) {
  Kernel kernel;
  kernel.machine.write("LVTPC", as_nmi);
  kernel.machine.inject_nmi(30);
  kernel.run_with_interrupts_off(50);
  EXPECT_THAT(kernel.machine.warnings(), IsEmpty());
  kernel.machine.inject_pmi(7);
  kernel.machine.repeat(100, {{.cycles = 1}});
  EXPECT_THAT(kernel.taken_at, ElementsAre(30, 57));
  EXPECT_THAT(kernel.machine.warnings(),
              ElementsAre(testing::Field(&Warning::kind, "unclaimed-nmi")));
}

TEST(Interrupts, AHandlerOnAFixedVectorNeverSeesAnotherDevicesNmi) {
  Machine machine("skylake");
  machine.write("LVTPC", on_fixed_vector);
  machine.inject_nmi();
  EXPECT_EQ(machine.pmis(), 0U);
  EXPECT_EQ(machine.now(), 40U + 100 + 100);
}

TEST(Routines, NamesAndNotesTakeNoTimeAndShowInTheTimeline) {
  std::ostringstream timeline;
  Machine machine("skylake");
  machine.print_timeline(timeline);
  machine.begin_routine("vcpu_load");
  machine.note("guest 2");
  machine.write("IA32_PMC0", 5);
  machine.end_routine();
  machine.write("IA32_PMC0", 6);
  EXPECT_THAT(timeline.str(), HasSubstr(" 0  note     guest 2\n"));
  EXPECT_THAT(timeline.str(), HasSubstr(" 40  write    IA32_PMC0 <- 0x5  in vcpu_load\n"));
  EXPECT_THAT(timeline.str(), HasSubstr(" 80  write    IA32_PMC0 <- 0x6\n"));
  EXPECT_THROW(machine.end_routine(), std::logic_error);
}

using Handle = std::unique_ptr<pmusim_machine, decltype(&pmusim_destroy)>;

TEST(CWork, ALoopOfOffcoreRequestsIsCountedAndSkipped) {
  pmusim_options options = pmusim_default_options("westmere");
  options.max_steps = 1000;
  const Handle machine(pmusim_create(&options), pmusim_destroy);
  std::uint32_t filter = 0;
  pmusim_register_number(machine.get(), "MSR_OFFCORE_RSP_0", &filter);
  pmusim_write(machine.get(), filter, 0x4001);
  pmusim_write(machine.get(), 0x186, 0x4101b7);
  const pmusim_offcore_request request{0x4001, 2};
  const pmusim_work_branch back{.kind = PMUSIM_JUMP, .to = 0x400000};
  const std::array body{
      pmusim_work{
          .size = sizeof(pmusim_work), .cycles = 3, .offcore = &request, .offcore_count = 1},
      pmusim_work{.size = sizeof(pmusim_work), .cycles = 1, .branch = &back}};
  pmusim_repeat(machine.get(), 1'000'000'000, body.data(), body.size());
  std::uint64_t count = 0;
  pmusim_peek(machine.get(), 0xc1, &count);
  EXPECT_STREQ(pmusim_error(machine.get()), nullptr);
  EXPECT_EQ(count, 6'000'000'000U);

  const pmusim_work without_size{.cycles = 1};
  EXPECT_EQ(pmusim_run_work(machine.get(), &without_size), PMUSIM_ERROR);
}

TEST(CWork, MoreOptionsChooseTheModelAndKernelCallsReachTheMachine) {
  const pmusim_options options = pmusim_default_options("haswell");
  const pmusim_more_options more{.size = sizeof more, .model = 0x45, .step_engine = true};
  const Handle machine(pmusim_create_with(&options, &more), pmusim_destroy);
  pmusim_cpuid_result leaf{};
  pmusim_cpuid_subleaf(machine.get(), 1, 0, &leaf);
  EXPECT_EQ((leaf.eax >> 12 & 0xf0) | (leaf.eax >> 4 & 0xf), 0x45U);

  pmusim_mute(machine.get(), "unclaimed-nmi");
  pmusim_set_interrupts(machine.get(), false);
  pmusim_inject_pmi(machine.get(), 0);
  EXPECT_EQ(pmusim_pmis(machine.get()), 0U);
  pmusim_set_interrupts(machine.get(), true);
  EXPECT_EQ(pmusim_pmis(machine.get()), 1U);
  EXPECT_EQ(pmusim_warnings(machine.get(), nullptr), 0U);
  EXPECT_STREQ(pmusim_error(machine.get()), nullptr);
}

}  // namespace
}  // namespace pmusim
