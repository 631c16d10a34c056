#include "pmusim/device.hpp"

#include <gmock/gmock.h>

#include <map>
#include <thread>

#include "pmusim/device.h"
#include "pmusim/machine.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

constexpr RegisterNumber pmc0 = 0xc1, pmc1 = 0xc2, select0 = 0x186, select1 = 0x187, status = 0x38e,
                         acknowledge = 0x390, lvtpc = 0x834;

void sample_instructions(Device& device, std::uint64_t period) {
  device.write(lvtpc, 0x400);
  device.write(pmc0, -period);
  device.write(select0, 0x5100c0);
}

auto of_kind(const char* kind) { return Field(&Warning::kind, kind); }

/// Memory below 0x2000, with a debug store at 0x100 whose buffer starts at 0x1000.
struct SmallHost : Host {
  bool read(Address address, std::span<std::uint64_t> words) override {
    if (throws) throw std::runtime_error("the bus is on fire");
    for (std::size_t at = 0; at < words.size(); ++at) words[at] = ram[address + 8 * at];
    return address < 0x2000;
  }
  bool write(Address address, std::span<const std::uint64_t> words) override {
    if (address >= 0x2000) return false;
    for (std::size_t at = 0; at < words.size(); ++at) ram[address + 8 * at] = words[at];
    return true;
  }
  CpuRegisters registers() override {
    return {.flags = 0x202, .general = {10, 11, 12, 13, 14, 15, 16, 17, 18}, .time_stamp = 777};
  }

  std::map<Address, std::uint64_t> ram{{0x128, 0x1000}, {0x130, 0x9000}, {0x138, 0x9000}};
  bool throws = false;
};

class PebsDevice : public testing::Test {
 protected:
  PebsDevice() {
    device.connect(host);
    device.write(0x600, 0x100);
    device.write(0x3f1, 1);
    device.write(pmc0, -10ULL);
    device.write(select0, 0x4100c0);
    device.write(select1, 0x41412e);
    EXPECT_EQ(device.retire({.cycles = 100}).cycles, 10U);
  }

  SmallHost host;
  Device device{"skylake"};
};

TEST_F(PebsDevice, ARecordHasTheHostsRegistersInItsOwnOrder) {
  EXPECT_EQ(device.quiet_cycles(Mode::user), 0U);
  EXPECT_EQ(device.retire({.cycles = 100}).cycles, 1U);
  std::vector<std::uint64_t> words;
  for (Address at = 0x1000; at <= 0x1050; at += 8) words.push_back(host.ram[at]);
  // Flags, ip, RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, R8.
  EXPECT_THAT(words, ElementsAre(0x202, 0x400000 + 11 * 4, 10, 13, 11, 12, 16, 17, 15, 14, 18));
  EXPECT_EQ(host.ram[0x10c0], 777U);
}

TEST_F(PebsDevice, ARecordThatCannotBeWrittenIsDroppedWithAWarning) {
  host.ram[0x128] = 0x3000;
  EXPECT_EQ(device.retire({.cycles = 100}).cycles, 100U);
  EXPECT_EQ(host.ram[0x128], 0x3000U);
  EXPECT_EQ(device.peek(pmc0), 100U);
  EXPECT_THAT(device.warnings(), ElementsAre(of_kind("debug-store-fault")));
}

TEST_F(PebsDevice, AnExceptionFromMemorySpoilsNoCount) {
  host.throws = true;
  const std::array misses{SignalLevel{Signal::llc_misses, 3}};
  EXPECT_THROW(device.retire({.cycles = 900, .signals = misses}), std::runtime_error);
  const Cycle done = device.now() - 10;
  host.throws = false;
  for (Cycle left = 10; left > 0;) left -= device.retire({.cycles = left}).cycles;
  EXPECT_EQ(device.peek(pmc1), 3 * done);
  EXPECT_EQ(device.total(Signal::llc_misses), 3 * done);
  EXPECT_EQ(device.total(Signal::cycles), device.now());
}

TEST(Device, ABatchStopsAtTheOverflowAndAgainWhereThePmiFallsDue) {
  Device device("haswell", {.pmi_latency = 5});
  sample_instructions(device, 20);
  const std::vector<std::uint8_t> two(100, 2);
  const std::array lanes{SignalLane{Signal::instructions, two}};
  const Batch batch{.cycles = 100, .lanes = lanes};
  EXPECT_EQ(device.retire_batch(batch).cycles, 10U);
  const Retired due = device.retire_batch(batch, 10);
  EXPECT_EQ(due.cycles, 5U);
  EXPECT_EQ(due.ip, 0x400000U + 15 * 2 * 4);
  EXPECT_TRUE(due.pmi);
  EXPECT_EQ(device.retire_batch(batch, 15).cycles, 85U);
}

TEST(Device, NothingHappensInTheQuietCycles) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    test::Dice dice(seed);
    Device device("skylake", {.pmi_latency = dice.between(0, 40)});
    sample_instructions(device, dice.between(1, 500));
    const auto ceiling = static_cast<std::uint8_t>(dice.between(1, 5));
    const std::array levels{SignalLevel{Signal::instructions, ceiling}};
    // At the ceiling the promise is tight: the very next cycle overflows, or brings the PMI.
    for (int round = 0; round < 2 && !device.pmi(); ++round) {
      const Cycle quiet = device.quiet_cycles(Mode::user, ceiling);
      const auto before = device.peek(status);
      EXPECT_EQ(device.retire({.cycles = quiet, .signals = levels}).cycles, quiet);
      EXPECT_TRUE(!device.pmi() && device.peek(status) == before) << seed;
      device.retire({.signals = levels});
      EXPECT_TRUE(device.pmi() || device.peek(status) != before) << seed;
    }
    EXPECT_TRUE(device.pmi()) << seed;
  }
}

TEST(Device, AnOwnApicGetsTheRequestBeforeAnyMaskAndReportsItsLoss) {
  Device device("haswell", {.pmi_latency = 5, .own_apic = true});
  device.write(pmc0, -10ULL);
  device.write(select0, 0x5100c0);
  while (!device.retire({.cycles = 100}).pmi) continue;
  EXPECT_EQ(device.now(), 15U);
  device.lose_pmi();
  EXPECT_FALSE(device.pmi());
  device.retire({.cycles = 100});
  EXPECT_THAT(device.warnings(), ElementsAre(of_kind("lost-pmi")));
  device.mute("lost-pmi");
  EXPECT_THAT(device.warnings(), ElementsAre());
}

TEST(Device, HandlersNestAndAStrayReturnDoesNothing) {
  Device device("haswell", {.pmi_latency = 0});
  device.return_from_pmi();
  for (int depth = 0; depth < 2; ++depth) {
    sample_instructions(device, 1);
    ASSERT_TRUE(device.retire({.mode = Mode::user}).pmi);
    device.take_pmi();
    device.write(acknowledge, 1);
  }
  device.return_from_pmi();
  device.retire({.cycles = 5});  // Still in the first handler, so in kernel mode.
  EXPECT_EQ(device.peek(pmc0), 0U);
  device.return_from_pmi();
  device.retire({.cycles = 5});
  EXPECT_EQ(device.peek(pmc0), 5U);
  EXPECT_THROW(device.take_pmi(), std::logic_error);
}

TEST(Device, ResetDropsThePmiOnItsWayAndKeepsTheTime) {
  Device device("haswell");
  sample_instructions(device, 10);
  device.retire({.cycles = 10});
  device.reset();
  EXPECT_FALSE(device.retire({.cycles = 100}).pmi);
  EXPECT_EQ(device.now(), 110U);
  EXPECT_EQ(device.peek(select0), 0U);
}

TEST(Device, TheListOfRegistersSaysWhatFaults) {
  for (const std::string_view cpu : cpu_names()) {
    Device device(cpu);
    for (const RegisterDescription& each : device.registers()) {
      EXPECT_TRUE(device.read(each.number)) << each.name;
      EXPECT_EQ(device.write(each.number, 0), !each.read_only && each.values.empty()) << each.name;
      for (const std::uint64_t value : each.values) EXPECT_TRUE(device.write(each.number, value));
      if (~each.settable == 0) continue;
      EXPECT_FALSE(device.write(each.number, ~each.settable)) << each.name;
    }
    EXPECT_FALSE(device.read(0x1234));
  }
}

TEST(Device, AValueThatIsNoneOfItsEnumsIsRefused) {
  Device device("haswell");
  EXPECT_THROW(device.retire({.mode = Mode{9}}), std::invalid_argument);
  EXPECT_THROW(device.retire({.branch = Branch{BranchKind{99}}}), std::invalid_argument);
  const std::array branches{BatchBranch{.kind = BranchKind{99}}};
  EXPECT_THROW(device.retire_batch({.cycles = 1, .branches = branches}), std::invalid_argument);
  EXPECT_THROW(Machine("haswell").run({.mode = Mode{9}}), std::invalid_argument);
  EXPECT_EQ(device.now(), 0U);
}

TEST(Device, AMarkedBranchOfABatchLatchesItsOwnAddress) {
  Device device("power4");
  device.write(device.register_number("MMCRA"), 1);
  device.write(device.register_number("MMCR0"), 0);
  const std::array<std::uint8_t, 1> one{1};
  const std::array lanes{SignalLane{device.signal("r2005"), one}};
  const std::array branches{BatchBranch{.from = 0x1000, .to = 0x2000}};
  device.retire_batch({.cycles = 1, .lanes = lanes, .branches = branches});
  EXPECT_EQ(device.peek(device.register_number("SIAR")), 0x1000U);
}

TEST(Device, SeveralThreadsCanEachUseTheirOwn) {
  std::array<std::uint64_t, 3> counts{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(counts.size());
    for (std::uint64_t& count : counts) {
      threads.emplace_back([&count] {
        for (int round = 0; round < 20; ++round) {
          Machine machine("haswell", {.engine = round % 2 == 0 ? Engine::skip : Engine::step});
          machine.write(select0, 0x4100c0);
          machine.run(100);
          count += machine.read(pmc0);
        }
      });
    }
  }
  EXPECT_THAT(counts, testing::Each(2000));
}

TEST(CDevice, ABatchFeedsTheCountersAndTheLbr) {
  const pmusim_device_options options{.size = sizeof options, .cpu = "haswell"};
  pmusim_device* device = pmusim_device_create(&options);
  pmusim_device_write(device, select0, 0x41412e, nullptr);
  pmusim_device_write(device, 0x1d9, 1, nullptr);
  const std::array<std::uint8_t, 3> values{1, 2, 4};
  pmusim_lane lane{0, values.data()};
  pmusim_device_signal(device, "llc_misses", &lane.signal);
  const pmusim_batch_branch branch{.cycle = 2, .length = 4, .from = 0x1008, .to = 0x5000};
  const pmusim_batch batch{sizeof batch, 3, PMUSIM_USER, true, 0, 0x1000, &lane, 1, &branch, 1};
  pmusim_retired done;
  EXPECT_EQ(pmusim_device_retire_batch(device, &batch, 0, &done), PMUSIM_OK);
  EXPECT_EQ(done.ip, 0x5000U);
  std::uint64_t value = 0;
  pmusim_device_rdpmc(device, 0, &value);
  EXPECT_EQ(value, 7U);
  pmusim_device_read(device, 0x681, &value);
  EXPECT_EQ(value, 0x1008U);
  EXPECT_EQ(pmusim_device_read(device, 0x1234, &value), PMUSIM_FAULT);
  EXPECT_EQ(pmusim_device_error(device), nullptr);

  const pmusim_work unsized{.cycles = 1};
  EXPECT_EQ(pmusim_device_retire(device, &unsized, &done), PMUSIM_ERROR);
  EXPECT_THAT(pmusim_device_error(device), HasSubstr("sizeof(pmusim_work)"));
  pmusim_device_destroy(device);
}

TEST(CDevice, BadOptionsMakeEveryCallFail) {
  const pmusim_device_options options{.size = sizeof options, .cpu = "haswel"};
  pmusim_device* device = pmusim_device_create(&options);
  EXPECT_EQ(pmusim_device_reset(device), PMUSIM_ERROR);
  EXPECT_THAT(pmusim_device_error(device), HasSubstr("haswell"));
  pmusim_device_destroy(device);
}

}  // namespace
}  // namespace pmusim
