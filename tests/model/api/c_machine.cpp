#include <gmock/gmock.h>

#include <memory>

#include "pmusim/pmusim.h"

namespace {

using testing::HasSubstr;
using Handle = std::unique_ptr<pmusim_machine, decltype(&pmusim_destroy)>;

Handle create(const pmusim_options& options) { return {pmusim_create(&options), pmusim_destroy}; }
Handle create(const char* cpu) { return create(pmusim_default_options(cpu)); }

void overflow_after_100_cycles(pmusim_machine* machine) {
  pmusim_write(machine, 0x834, 0x400);
  pmusim_write(machine, 0xc1, -100ULL);
  pmusim_write(machine, 0x186, 0x51003c);
}

TEST(CApi, AnUnknownCpuGivesAMachineThatOnlySaysWhy) {
  const Handle machine = create("haswel");
  std::uint64_t value = 1;
  EXPECT_EQ(pmusim_read(machine.get(), 0xc1, &value), PMUSIM_ERROR);
  EXPECT_EQ(value, 0U);
  pmusim_clear_error(machine.get());
  EXPECT_THAT(pmusim_error(machine.get()), HasSubstr("\"haswell\""));
}

TEST(CApi, TheFirstFailureStaysUntilCleared) {
  const Handle machine = create("haswell");
  EXPECT_EQ(pmusim_write(machine.get(), 0x38e, 1), PMUSIM_FAULT);
  EXPECT_EQ(pmusim_set_signal(machine.get(), "llc_misses", 256), PMUSIM_ERROR);
  EXPECT_EQ(pmusim_write(machine.get(), 0xc1, 1), PMUSIM_OK);
  EXPECT_THAT(pmusim_error(machine.get()), HasSubstr("read-only"));
  pmusim_clear_error(machine.get());
  EXPECT_EQ(pmusim_error(machine.get()), nullptr);
}

TEST(CApi, ANullOrAWrongEnumeratorIsAnError) {
  const Handle machine = create("haswell");
  EXPECT_EQ(pmusim_run(nullptr, PMUSIM_USER, 1), PMUSIM_ERROR);
  EXPECT_EQ(pmusim_read(machine.get(), 0xc1, nullptr), PMUSIM_ERROR);
  EXPECT_EQ(pmusim_set_signal(machine.get(), nullptr, 1), PMUSIM_ERROR);
  EXPECT_EQ(pmusim_record_vcd(machine.get(), nullptr, 0, 1), PMUSIM_ERROR);
  EXPECT_EQ(pmusim_print_timeline(machine.get(), nullptr), PMUSIM_ERROR);
  EXPECT_EQ(pmusim_branch(machine.get(), PMUSIM_USER, pmusim_branch_kind(7), 0, 0, false),
            PMUSIM_ERROR);
  EXPECT_EQ(pmusim_now(machine.get()), 0U);
  EXPECT_THAT(pmusim_error(create(nullptr).get()), HasSubstr("cpu must not be NULL"));
}

TEST(CApi, ShimsReachCountersCpuidMemoryAndTheLbr) {
  const Handle handle = create("skylake");
  pmusim_machine* machine = handle.get();
  pmusim_write(machine, 0x186, 0x41412e);
  pmusim_write(machine, 0x1d9, 1);
  pmusim_set_signal(machine, "llc_misses", 9);
  pmusim_set_signal(machine, "r412e", 2);
  pmusim_run(machine, PMUSIM_USER, 10);
  pmusim_run(machine, PMUSIM_KERNEL, 5);
  pmusim_halt(machine, 5);
  pmusim_branch(machine, PMUSIM_USER, PMUSIM_CALL, 0x1000, 0x2000, false);
  pmusim_store(machine, 0x40, 7);

  std::uint64_t count, total, target, word;
  pmusim_cpuid_result leaf;
  pmusim_rdpmc(machine, 0, &count);
  pmusim_total(machine, "llc_misses", &total);
  pmusim_peek(machine, 0x6c1, &target);
  pmusim_load(machine, 0x40, &word);
  pmusim_cpuid(machine, 0xa, &leaf);
  EXPECT_THAT((std::array<std::uint64_t, 5>{count, total, target, word, leaf.eax & 0xff}),
              testing::ElementsAre(2 * 11, 2 * 16, 0x2000, 7, 4));
  EXPECT_EQ(pmusim_error(machine), nullptr);
}

TEST(CApi, MfsprAndMtsprAreTheSameCalls) {
  constexpr std::uint32_t pmc1 = 787, mmcr0 = 795, pmc1_counts_cycles = 7 << 8;
  pmusim_options options = pmusim_default_options("power4");
  options.register_read = options.register_write = 0;
  const Handle machine = create(options);
  pmusim_write(machine.get(), mmcr0, pmc1_counts_cycles);
  pmusim_run(machine.get(), PMUSIM_USER, 25);
  std::uint64_t count = 0;
  EXPECT_EQ(pmusim_read(machine.get(), pmc1, &count), PMUSIM_OK);
  EXPECT_EQ(count, 25U);
  EXPECT_EQ(pmusim_rdpmc(machine.get(), 0, &count), PMUSIM_FAULT);
}

TEST(CApi, ALimitReachedInTheHandlerLetsItReturnAndThenFailsTheRun) {
  pmusim_options options = pmusim_default_options("haswell");
  options.max_cycles = 1000;
  const Handle machine = create(options);
  pmusim_status inside = PMUSIM_OK;
  const auto handler = [](pmusim_machine* self, const pmusim_frame*, void* status) {
    *static_cast<pmusim_status*>(status) = pmusim_run(self, PMUSIM_KERNEL, 1000);
  };
  pmusim_on_pmi(machine.get(), handler, &inside);
  overflow_after_100_cycles(machine.get());
  EXPECT_EQ(pmusim_run(machine.get(), PMUSIM_USER, 130), PMUSIM_ERROR);
  EXPECT_EQ(inside, PMUSIM_ERROR);
  EXPECT_THAT(pmusim_error(machine.get()), HasSubstr("max_cycles"));
}

TEST(CApi, AFaultInTheHandlerDoesNotStopTheRun) {
  const Handle machine = create("haswell");
  const auto handler = [](pmusim_machine* self, const pmusim_frame*, void*) {
    pmusim_write(self, 0x1234, 0);
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> timeline(std::tmpfile(), std::fclose);
  pmusim_print_timeline(machine.get(), timeline.get());
  pmusim_on_pmi(machine.get(), handler, nullptr);
  overflow_after_100_cycles(machine.get());
  EXPECT_EQ(pmusim_run(machine.get(), PMUSIM_USER, 200), PMUSIM_OK);
  EXPECT_EQ(pmusim_pmis(machine.get()), 1U);
  EXPECT_THAT(pmusim_error(machine.get()), HasSubstr("0x1234"));
  EXPECT_GT(std::ftell(timeline.get()), 0);
}

}  // namespace
