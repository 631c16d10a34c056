#include "harness.hpp"

namespace pmusim::program {
namespace {

using text::cat;

class CallGraph : public WithPerf {
 protected:
  /// The different stacks of the samples in `function`, from main inwards, one on each line.
  std::string stacks_of(const std::string& function) const {
    return perf("script -F tid,ip,sym", cat(R"(awk '
        function flush() { if (stack ~ /(^|;))",
                                            function, R"($/) print stack; stack = ""; done = 0 }
        NF == 1 { flush(); next }
        !done { stack = $2 (stack == "" ? "" : ";" stack); done = $2 == "main" }
        END { flush() }' | sort -u)"));
  }
};

TEST_F(CallGraph, IsRightAfterCallsAreLeftInAnyWay) {
  for (const char* how : {"none", "throw", "longjmp", "deep", "signal", "signal-longjmp"}) {
    output(cat("pmusim record -g stack ", how));
    EXPECT_EQ(stacks_of("work"), "main;work\n") << how;
  }
}

TEST_F(CallGraph, IsTheSameByEveryNameBesideBranchesAndOnAnyCpu) {
  output("pmusim record -g --save-trace trace stack longjmp");
  for (const char* options :
       {"--call-graph fp", "--call-graph dwarf,8192", "-g -b", "-g --cpu amd-fam10h"}) {
    output(cat("pmusim record --replay trace ", options));
    EXPECT_EQ(stacks_of("work"), "main;work\n") << options;
  }
}

TEST_F(CallGraph, HoldsEveryCallOfADeepRecursion) {
  output("pmusim record -g stack deep");
  std::string expected = "main;work";
  for (int depth = 0; depth <= 100; ++depth) expected += ";spin";
  EXPECT_THAT(stacks_of("spin"), testing::HasSubstr(expected + '\n'));
}

TEST_F(CallGraph, LeadsFromAHandlerToWhatItInterrupted) {
  output("pmusim record -g stack signal");
  EXPECT_THAT(stacks_of("spin"), testing::MatchesRegex("main;work;[^\n]+;handler;spin\n"));
}

TEST_F(CallGraph, IsThatOfTheSampledInstructionAmongShortCalls) {
  for (const char* options : {"-e cycles", "-e instructions:pp", "-e branches:p", "--caches"}) {
    output(cat("pmusim record -g -c 4999 ", options, " stack calls"));
    EXPECT_EQ(stacks_of("leaf") + stacks_of("work"), "main;work;leaf\nmain;work\n") << options;
  }
}

TEST_F(CallGraph, OfATraceWithoutTheStacksAddressesGoesByReturnsAndSaysSo) {
  counts("--save-trace trace stack deep");
  EXPECT_THAT(shell("pmusim record -g --replay trace").err,
              testing::HasSubstr("can be wrong after longjmp"));
  EXPECT_EQ(stacks_of("work"), "main;work\n");
}

}  // namespace
}  // namespace pmusim::program
