// Debian's own tools judge the profiles. They exit with 0 on an empty one, so contents are checked.
#include "harness.hpp"

namespace pmusim::program {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using text::cat;

using Record = WithPerf;

TEST_F(Record, LetsPerfNameTheHotFunctionOfEachKindOfProgram) {
  for (const char* program : {"hot", "hot-fixed", "hot-static"}) {
    output(cat("pmusim record -- ", program, " 3000"));
    EXPECT_THAT(
        perf("report --stdio", "head -1"),
        ContainsRegex(cat("(9.|100)\\...% +", program, " +", program, " +\\[\\.\\] hot *\n")));
  }
}

TEST_F(Record, LetsPerfNameTheHotBranches) {
  output("pmusim record -b hot 3000");
  EXPECT_THAT(perf("report --stdio", "head -1"), ContainsRegex("\\[\\.\\] hot +\\[\\.\\] hot "));
  EXPECT_THAT(perf("script -F ip,brstack", "tail -20 | head -1 | wc -w"), "33\n");
  // The call is rare, so it is sure to be seen only if the stacks leave no gap between them.
  output("pmusim record -b -e branches -c 16 hot-static 10");
  EXPECT_THAT(perf("script -F brstacksym", "grep /hot+0x0/"),
              ContainsRegex("middle\\+0x[0-9a-f]+/hot\\+0x0/P/"));
}

TEST_F(Record, GivesExactlyTheBranchesThatRanNewestFirst) {
  for (const char* cpu : {"core2", "atom", "nehalem", "haswell", "silvermont", "skylake"}) {
    output(cat("pmusim record -b -e instructions -c 400 --cpu ", cpu, " kinds"));
    const std::string oldest_first =
        perf("script -F brstacksym",
             R"(head -1 | tr ' ' '\n' | cut -d/ -f2 | grep . | tac | tr '\n' ' ')");
    const std::string round =
        "function+0x0 again+0x5 function+0x0 again+0x7 over+0x0 onward+0x0 again+0x0 ";
    EXPECT_GE(std::count(oldest_first.begin(), oldest_first.end(), ' '), 3) << cpu;
    EXPECT_THAT(cat(round, round, round, round, round, round), HasSubstr(oldest_first)) << cpu;
  }
}

TEST_F(Record, KeepsOnlyTheBranchesThatTheFilterNames) {
  output("pmusim record -j ind_call,u -e instructions -c 400 kinds");
  EXPECT_EQ(perf("script -F brstacksym", R"(tr ' ' '\n' | cut -d/ -f1,2 | grep . | sort -u)"),
            "again+0x5/function+0x0\n");
}

TEST_F(Record, NamesTheVeryInstructionWithPreciseSampling) {
  // With the LBR's help before Haswell.
  for (const char* cpu : {"sandybridge", "skylake"}) {
    output(cat("pmusim record -e br_inst_retired.near_call:pp -c 21 --cpu ", cpu, " kinds"));
    EXPECT_THAT(perf("script -F ip,sym,symoff", "awk '{print $2}' | sort -u"),
                testing::MatchesRegex("(again\\+0x[05]\n)+"))
        << cpu;
  }
}

TEST_F(Record, SamplesEveryInstructionOfALoopEquallyWhenPrecise) {
  // 1009 and 16 have no common factor, so 1,600 samples go round the loop 100 times.
  for (const char* cpu : {"sandybridge", "skylake"}) {
    output(cat("pmusim record -e inst_retired.prec_dist:pp -c 1009 --cpu ", cpu, " line"));
    EXPECT_EQ(perf("script -F ip", "sort | uniq -c | awk '$1 >= 99 && $1 <= 101' | wc -l"), "16\n")
        << cpu;
  }
}

TEST_F(Record, RunsTheLinesThatCompilersManualsGive) {
  for (const char* line :
       {"-b -e BR_INST_RETIRED.NEAR_TAKEN:uppp", "-b -e br_inst_retired.near_taken:pp -N",
        "--all-user -e cpu/event=0xC4,umask=0x20/p -b", "-e cycles:u -j any,u", "-b -e cycles:P",
        "-b -e cpu/event=0xc4,umask=0x20,name=taken,period=40009/pp"}) {
    EXPECT_EQ(shell(cat("pmusim record -q ", line, " -o perf.data -- hot-static 500")).err, "");
    EXPECT_THAT(perf("script -F brstacksym", "head -1"), ContainsRegex("hot\\+0x[0-9a-f]+/hot\\+"))
        << line;
  }
}

TEST_F(Record, TakesSoManySamplesInASimulatedSecond) {
  const auto cycles = static_cast<double>(counts("-e cycles hot-static 3000").at(0));
  for (const char* event : {"cycles", "task-clock", "branch-misses"}) {
    output(cat("pmusim record -F 50000 -e ", event, " hot-static 3000"));
    EXPECT_NEAR(std::stod(perf("script -F ip", "wc -l")), cycles / 20'000, cycles / 200'000)
        << event;
  }
}

TEST_F(Record, SaysInItsHeaderThatItWasSimulatedAndGivesTimes) {
  output("pmusim record --cpu haswell -c 1000 closed");
  EXPECT_THAT(output("perf report --header-only"),
              testing::AllOf(HasSubstr("simulated haswell"), HasSubstr("GenuineIntel,6,60,")));
  EXPECT_THAT(perf("report --stdio --time 10%/1"), HasSubstr("closed"));
  EXPECT_THAT(output("perf data convert --to-json out.json; cat out.json"),
              HasSubstr("\"samples\""));
}

TEST_F(Record, ClaimsNoPredictionWhereTheLbrGivesNone) {
  output("pmusim record --cpu silvermont -b -c 100 kinds");
  EXPECT_EQ(perf("script -F brstack", R"(tr ' ' '\n' | cut -d/ -f3 | grep . | sort -u)"), "-\n");
}

TEST_F(Record, GivesCallGraphsFromTheCallStack) {
  output("pmusim record -j call_stack hot 3000");
  EXPECT_THAT(perf("report --stdio --no-children -g folded,0,caller,count"),
              ContainsRegex("\n[0-9]{2,} [^\n]*;main;middle;hot\n"));
}

TEST_F(Record, KeepsEachThreadsCallStackAcrossContextSwitches) {
  output("pmusim record -j call_stack workers");
  const std::string stacks = perf(
      "script -F tid,ip,sym",
      R"(awk 'NF == 1 {tid = $1} last == "spin" && $2 != "spin" {print $2, tid} {last = $2}' | sort -u)");
  EXPECT_THAT(stacks, testing::MatchesRegex("left [0-9]+\nright [0-9]+\n"));
}

TEST_F(Record, TellsSeveralEventsApart) {
  output("pmusim record -e instructions,branches -c 10000 closed");
  EXPECT_EQ(perf("script -F event", "sort | uniq -c | tr -s ' '"),
            " 10 branches: \n 20 instructions: \n");
}

TEST_F(Record, GivesTheBuildIdsOfTheProgramAndItsLibraries) {
  output("pmusim record hot 100");
  const std::string id = output("readelf -n $GUESTS/hot | awk '/Build ID/ {printf $3}'");
  EXPECT_THAT(perf("buildid-list"), testing::AllOf(ContainsRegex(id + " /.*/hot\n"),
                                                   ContainsRegex("[0-9a-f]{40} /.*/libc.so")));
}

TEST_F(Record, GivesPerfNothingToWarnOfWhenSamplesSkidIntoTheKernel) {
  output("pmusim record -b -c 50 -e instructions fault");
  EXPECT_THAT(perf("report --stdio"), HasSubstr("handler"));
  EXPECT_THAT(perf("script -F ip,brstack"), Not(HasSubstr("ffffffff8")));
}

TEST_F(Record, GivesTheSameBytesFromAReplayAsFromTheRun) {
  output(R"(pmusim record -b -o live --save-trace trace workers
            pmusim record -b -o first --replay trace; pmusim record -b -o second --replay trace
            cmp live first; cmp live second)");
  EXPECT_GT(number("wc -c <live"), 50 * 800);
}

TEST_F(Record, LetsBoltMakeAProgramThatTakesFewerBranches) {
  if (!has("perf2bolt")) GTEST_SKIP() << "needs perf2bolt, of the package bolt-16 or a later one";
  const std::string result = output("cp $GUESTS/hot .; pmusim record -b ./hot");
  const std::string log = output("perf2bolt -p perf.data -o hot.fdata hot 2>&1");
  EXPECT_THAT(log, ContainsRegex("traces mismatching disassembled function contents: 0 "));
  EXPECT_THAT(log, Not(HasSubstr("WARNING")));
  EXPECT_THAT(read("hot.fdata"), ContainsRegex("1 hot [0-9a-f]+ 1 hot [0-9a-f]+ [0-9]+ [0-9]{3}"));
  output("llvm-bolt hot -o hot.bolt -data=hot.fdata -reorder-blocks=ext-tsp");
  EXPECT_EQ(output("./hot.bolt"), result);
  // Each round jumped around the rare paths, and needs only the loop's branch.
  EXPECT_LT(counts("-e br_inst_retired.near_taken ./hot.bolt").at(0),
            counts("-e br_inst_retired.near_taken ./hot").at(0) * 2 / 3);
}

TEST_F(Record, LetsLlvmProfgenNameTheHotFunction) {
  if (!has("llvm-profgen")) GTEST_SKIP() << "needs llvm-profgen, of the package llvm";
  output(R"(cp $GUESTS/hot .; pmusim record -b ./hot
            llvm-profgen --binary=hot --perfdata=perf.data --format=text --output=hot.prof)");
  EXPECT_THAT(read("hot.prof"), ContainsRegex("^hot:[0-9]{5,}:"));
}

}  // namespace
}  // namespace pmusim::program
