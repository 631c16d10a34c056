#include "scenarios/programs/pipeline.hpp"

#include <gtest/gtest.h>

namespace pmusim::program {
namespace {

using enum BranchKind;

Block block(Address start, std::size_t size, std::optional<BranchKind> kind = {}, Address to = 0) {
  return {start, std::vector<std::uint8_t>(size, 2), kind, to};
}

class CoreModelTest : public testing::Test {
 protected:
  std::uint64_t total(Signal signal) {
    model_.on_end({});
    return system_.signals().total(signal);
  }
  /// Without the cycle in which the kernel starts the program.
  std::uint64_t cycles() { return total(Signal::cycles) - 1; }

  model::System system_{model::describe_cpu({"skylake"})};
  Pipeline model_{system_};
};

TEST_F(CoreModelTest, RetiresFourInstructionsInACycleAcrossBlocks) {
  for (Address at = 0x1000; at < 0x1000 + 7 * 6; at += 6) model_.on_block(block(at, 3), at + 6);
  EXPECT_EQ(cycles(), 6);  // 21 instructions.
  EXPECT_EQ(total(Signal::instructions), 1 + 21);
  EXPECT_EQ(system_.device().ip(), 0x1000 + 42);
}

TEST_F(CoreModelTest, EndsACycleAtABranch) {
  const Block loop = block(0x1000, 5, jump, 0x1000);
  for (int round = 0; round < 5000; ++round) model_.on_block(loop, 0x1000);
  EXPECT_EQ(cycles(), 2 * 5000);
  EXPECT_EQ(total(Signal::branch_misses), 0);
}

TEST_F(CoreModelTest, StallsFifteenCyclesWhenALoopEnds) {
  const Block loop = block(0x1000, 2, cond, 0x1000);
  for (int round = 1; round <= 100; ++round) model_.on_block(loop, round < 100 ? 0x1000 : 0x1004);
  EXPECT_EQ(total(Signal::branch_misses), 1);
  EXPECT_EQ(cycles(), 100 + 15);
}

TEST(Predictor, LearnsAnAlternatingBranchFromItsHistory) {
  Predictor predictor;
  for (int round = 0; round < 100; ++round) {
    const bool wrong = predictor.mispredicts({.kind = cond, .taken = round % 2 == 0, .from = 64});
    EXPECT_FALSE(wrong && round > 16) << round;
  }
}

TEST(Predictor, ExpectsAnIndirectJumpToGoWhereItLastDid) {
  Predictor predictor;
  EXPECT_TRUE(predictor.mispredicts({.kind = ind_jump, .from = 64, .to = 100}));
  EXPECT_FALSE(predictor.mispredicts({.kind = ind_jump, .from = 64, .to = 100}));
  EXPECT_TRUE(predictor.mispredicts({.kind = ind_jump, .from = 64, .to = 200}));
}

TEST(Predictor, KnowsTheReturnsOfSixteenCalls) {
  Predictor predictor;
  for (Address depth = 1; depth <= 17; ++depth) {
    predictor.mispredicts({.kind = call, .length = 5, .from = depth * 100});
  }
  for (Address depth = 17; depth >= 1; --depth) {
    EXPECT_EQ(predictor.mispredicts({.kind = ret, .to = depth * 100 + 5}), depth == 1);
  }
}

}  // namespace
}  // namespace pmusim::program
