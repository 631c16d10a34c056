// `pmusim step`, as a shell sees it.
#include <gtest/gtest.h>

#include "model/arch/text.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using text::cat;

// Five writes of 40 cycles start pmc0 at the end of cycle 200. It overflows 1,000 cycles later, in
// cycle 1200, and the pause's write holds the PMI back until 1240. The handler is entered in 100.
constexpr std::string_view race = "race.json --set params.work=1000";

constexpr const char* sampling = R"({"cpu": "skylake", "timing": "ideal", "steps": [
  {"open": "cyc", "event": "cycles:u", "period": 1000, "branches": ["any"]},
  {"open": "idle", "event": "branches"},
  {"enable": "cyc"},
  {"branch": "call", "from": "0x401000", "to": "0x402000"},
  {"run": 2499},
  {"expect": {"pmis": 2}}]})";

class Stepper : public testing::Test, protected Workshop {
 protected:
  Stepper() {
    write("race.json", read_file(in_tree("scenarios/library/tour/05-race.json")));
    write("sampling.json", sampling);
  }

  Output session(std::string_view arguments, const std::string& commands) const {
    write("commands", commands);
    return shell(cat("pmusim step ", arguments, " < commands"));
  }

  /// What the last of `commands` prints.
  std::string reply(std::string_view arguments, const std::string& commands) const {
    const Output output = session(arguments, commands + "\nquit\n");
    EXPECT_EQ(output.err, "");
    const std::size_t end = output.out.rfind("(pmusim) ");
    const std::size_t start = output.out.find('\n', output.out.rfind("(pmusim) ", end - 1)) + 1;
    return output.out.substr(start, end - start);
  }

  Cycle cycle_after(std::string_view arguments, const std::string& commands) const {
    return std::stoull(reply(arguments, commands + "\nprint/u cycle").substr(8));
  }

  static testing::AssertionResult has(const std::string& text, std::string_view part) {
    return text.find(part) != std::string::npos ? testing::AssertionSuccess()
                                                : testing::AssertionFailure() << text;
  }
};

TEST_F(Stepper, MovesByCyclesAndAccessesInBothDirections) {
  EXPECT_EQ(cycle_after(race, "step\nstep 9"), 10U);
  EXPECT_EQ(cycle_after(race, "s 10\n\n\nrs 7"), 23U);
  EXPECT_EQ(cycle_after(race, "next 3"), 120U);
  EXPECT_EQ(cycle_after(race, "next 3\nreverse-next"), 80U);
  EXPECT_EQ(cycle_after(race, "goto 130\nreverse-next"), 120U);
  EXPECT_EQ(cycle_after(race, "break 50\ngoto 1e3\ngoto 20"), 20U);
  EXPECT_EQ(cycle_after(race, "break 50\nstep 100"), 50U);
  EXPECT_EQ(cycle_after(race, "goto 100\nbreak 50\nreverse-step 90"), 50U);
  EXPECT_TRUE(has(reply(race, "step 5\nreverse-step 6"), "at the start"));
  EXPECT_TRUE(has(reply(race, "step 5\nstep 0xffffffffffffffff"), "at the end"));
  EXPECT_TRUE(has(reply(race, "continue\nstep"), "The run is over"));
}

TEST_F(Stepper, StopsAtEachKindOfBreakpoint) {
  const auto first = [&](std::string_view what) { return cycle_after(race, cat(what, "\nrun")); };
  EXPECT_EQ(first("break cycle 777"), 777U);
  EXPECT_EQ(first("break overflow PMC0"), 1200U);
  EXPECT_EQ(first("break pmi raised"), 1200U);
  EXPECT_EQ(first("b pmi"), 1240U);
  EXPECT_EQ(first("break return"), 1240U + 100 + 5 * 40 + 20 + 100);
  EXPECT_EQ(first("break write 0x186"), 160U);
  EXPECT_EQ(first("break ia32_a_pmc0"), 120U);
  EXPECT_EQ(first("break read"), 1240U + 100 + 40);
  EXPECT_EQ(first("break write if pmis == 1"), 1240U + 100 + 40);
  EXPECT_EQ(first("watch IA32_PERF_GLOBAL_STATUS"), 1200U);
  EXPECT_EQ(first("watch pmc0 if cycle > 120"), 201U);
  EXPECT_EQ(first("watch signals.cycles >= 333"), 333U);
  EXPECT_EQ(first("break 5\nbreak 6\nbreak 7\ndelete 1 2"), 7U);
}

TEST_F(Stepper, StopsInsideTheFirmware) {
  EXPECT_TRUE(has(reply("sampling.json", "break schedule cyc\nc"), "place"));
  EXPECT_EQ(cycle_after("sampling.json", "break freeze\nc\nc"), 2000U);
  EXPECT_TRUE(has(reply("sampling.json", "break read_lbr\nc\nnext\nwhere"),
                  "#0  read_lbr\n#1  handle_pmi\n#2  the PMI handler\n#3  the workload\n"
                  "   6    {\"run\": 2499},\n"));
  EXPECT_TRUE(has(reply("sampling.json", "break pmi\nc\ninfo lbr"), "0x402000"));
}

TEST_F(Stepper, PrintsRegistersExpressionsAndTheState) {
  EXPECT_TRUE(
      has(reply(race, "goto 300\np $ia32_perfevtsel0"), "7:0  event                  0x3c\n"));
  EXPECT_TRUE(has(reply(race, "goto 300\ninfo reg 0xc1"), "overflows after 900 events"));
  EXPECT_EQ(reply(race, "goto 300\np/x (1 << 48) - pmc0"), "(1 << 48) - pmc0 = 0x384\n");
  EXPECT_EQ(reply(race, "p lvtpc.MASKED"), "LVTPC.masked = 1\n");
  EXPECT_EQ(reply(race, "p leaked"), "leaked has no value now\n");
  EXPECT_EQ(reply("sampling.json", "c\np/u events.cyc.samples[1].cycle"),
            "events.cyc.samples[1].cycle = 2000\n");
  EXPECT_TRUE(has(reply("sampling.json", "s 1500\ninfo events"), "count 1,500"));
  EXPECT_TRUE(has(reply("race.json --set cpu=nehalem", "info counters"), "fixed2"));
  write("power4.json", R"({"cpu": "power4", "steps": [{"run": 1}]})");
  EXPECT_TRUE(has(reply("power4.json", "info muxes"), "TTM0"));
}

TEST_F(Stepper, SaysWhyACounterCountedOrDidNot) {
  EXPECT_EQ(reply(race, "goto 1200\nwhy pmc0"), "pmc0 added 1: cycles was 1.\n");
  EXPECT_TRUE(has(reply(race, "goto 1201\nwhy IA32_PMC0"), "pmc0 did not count: "));
  EXPECT_EQ(reply("sampling.json", "step\nwhy idle"), "idle is disabled, so it does not count.\n");
  EXPECT_TRUE(has(reply("sampling.json", "step\nwhy cyc"), "added 1"));
}

TEST_F(Stepper, GivesTheReasonThatAnEventWaits) {
  write("clash.json", read_file(in_tree("scenarios/library/waveforms/offcore-clash.json")));
  EXPECT_TRUE(has(reply("clash.json", "step 3\nwhy fetches"), "OFFCORE_RSP"));
  EXPECT_TRUE(has(reply("clash.json", "step 3\ninfo events"), "OFFCORE_RSP"));
}

TEST_F(Stepper, SaysWhyTheLbrRecordsOrDoesNot) {
  const std::string frozen = reply("sampling.json", "break pmi\nc\nwhy lbr");
  EXPECT_TRUE(has(frozen, "records nothing: LBR_FRZ"));
  const std::string filtered = reply("sampling.json", "step 5\nwhy LBR");
  EXPECT_TRUE(has(filtered, "any to kernel mode: MSR_LBR_SELECT"));
  write("power4.json", R"({"cpu": "power4", "steps": [{"run": 1}]})");
  EXPECT_TRUE(has(reply("power4.json", "why lbr"), "no LBR"));
}

TEST_F(Stepper, StopsAtTheCauseOfAWarningAndNotAtWhatIsPutRight) {
  // It loses a PMI in cycle 100, whose overflow is served, and another in 250, whose is not.
  write("lost.json", read_file(in_tree("scenarios/library/monitors/lost-pmi-amd.json")));
  EXPECT_EQ(cycle_after("lost.json", "break warning\nc"), 250U);
  EXPECT_TRUE(has(reply("lost.json", "c\nbreak warning lost\nrc"), "lost-pmi: pmc0 overflowed"));
  EXPECT_TRUE(has(reply("lost.json", "break warning left-frozen\nc"), "at the end"));
  write("wrong.json", R"({"cpu": "haswell", "steps": [{"run": 5},
    {"write": "IA32_PERFEVTSEL0", "value": "0x430148"},
    {"run": 5}]})");
  EXPECT_TRUE(has(reply("wrong.json", "break warning\nc"), R"({"write": "IA32_PERFEVTSEL0")"));
  EXPECT_TRUE(has(reply("wrong.json", "break warning\nc\nc"), "at the end"));
}

TEST_F(Stepper, StopsAtAFailedCheck) {
  write("fails.json", R"({"cpu": "atom", "steps": [{"run": 5}, {"expect": {"pmis": 0}},
    {"run": 5}, {"expect": {"pmis": 1}}, {"run": 5}]})");
  EXPECT_EQ(cycle_after("fails.json", "break failure\nc"), 10U);
  EXPECT_TRUE(has(reply("fails.json", "break failure\nc"), "expected 1, got 0"));
}

TEST_F(Stepper, FinishesAHandlerOrARoutine) {
  EXPECT_EQ(cycle_after(race, "break pmi\nc\nnext\nfinish"), cycle_after(race, "break return\nc"));
  for (const char* timing : {"", " --set timing.register_read=20"}) {
    const std::string arguments = cat("sampling.json", timing);
    EXPECT_TRUE(has(reply(arguments, "break read_lbr\nc\nfinish"), "read_lbr has returned"));
    EXPECT_TRUE(has(reply(arguments, "break read_lbr\nc\nfinish\nwhere"), "#0  handle_pmi\n"));
    EXPECT_TRUE(has(reply(arguments, "break read_lbr\nc\nbreak read\nfinish"), "Breakpoint 2"));
  }
}

TEST_F(Stepper, KnowsTheRoutinesThatAScenarioNames) {
  write("named.json", R"({"cpu": "atom", "steps": [
    {"routine": "outer", "steps": [{"routine": "inner", "steps": [{"run": 10}]}, {"run": 10}]},
    {"routine": "later", "steps": [{"run": 10}]}]})");
  EXPECT_EQ(cycle_after("named.json", "break later\nc"), 20U);
  EXPECT_EQ(cycle_after("named.json", "break inner\nc\nfinish"), 10U);
  EXPECT_EQ(cycle_after("named.json", "break outer\nc\nfinish"), 20U);
}

TEST_F(Stepper, EndsWithTheVerdictAndTheStatusOfRun) {
  EXPECT_EQ(session("race.json", "").status, 0);
  EXPECT_EQ(session(race, "break pmi\nstep\n").status, 1);
  EXPECT_EQ(session(race, "continue\nrestart\nquit\n").status, 1);
  EXPECT_EQ(session(race, "step\nquit\n").status, 0);
  EXPECT_TRUE(has(session("race.json --max-cycles 99", "c\n").out, "--max-cycles raises"));
  EXPECT_EQ(cycle_after("race.json --max-cycles 99", "c\nrs 9"), 90U);
  for (const char* words : {"", "missing.json", "race.json race.json", "race.json -x missing"})
    EXPECT_EQ(session(words, "").status, 2) << words;
}

TEST_F(Stepper, ReadsAScriptAsPeopleWriteIt) {
  write("clean", "break pmi\ncontinue\n");
  write("messy", "\xef\xbb\xbf# Find it.\r\n\tbreak pmi  # taken\r\n\r\ncontinue\r\n\r\n// Done.");
  const Output clean = shell(cat("pmusim step ", race, " -x clean < /dev/null"));
  EXPECT_TRUE(has(clean.out, "Breakpoint 1, pmi taken\ncycle 1240"));
  EXPECT_EQ(shell(cat("pmusim step ", race, " -x messy < /dev/null")).out, clean.out);
  EXPECT_EQ(session(race,
                    "\xef\xbb\xbf"
                    "break pmi\r\n# Go.\r\ncontinue")
                .out,
            clean.out);
}

TEST_F(Stepper, NamesTheNearestWordAndExitsWith2AfterABadCommand) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"contineu", R"(did you mean "continue")"},
      {"w", "watch, why or where"},
      {"break overfow", R"("overflow")"},
      {"break write LVTCP", R"("LVTPC")"},
      {"print IA32_PCM0", R"("IA32_PMC0")"},
      {"why pmc9", "unknown counter"},
      {"info cuonters", R"("counters")"},
      {"info muxes", "skylake has no muxes"},
      {"step -1", "negative"},
      {"step 0", "at least 1"},
      {"step ten", "not a number"},
      {"step 1e99", "64 bits"},
      {"continue 3", "unexpected"},
      {"delete 4", "no breakpoint 4"},
      {"break routine", "no firmware"},
      {"watch", "needs"},
      {"finish", "no routine or handler"},
      {"break warning lots-pmi", R"("lost-pmi")"},
      {"break pmi if", "error"},
      {"list 999", "lines"},
      {"print/q 1", "/x"}};
  for (const auto& [command, message] : cases) {
    const Output output = session("race.json", cat("step\n", command, "\nstep\n"));
    EXPECT_EQ(output.status, 2) << command;
    EXPECT_TRUE(output.err.starts_with("<stdin>:2: error: ")) << command;
    EXPECT_TRUE(has(output.err, message));
    EXPECT_TRUE(has(output.out, "\ncycle 2: "));
  }
}

TEST_F(Stepper, SkipsToAFarBreakpointAndBack) {
  // A thousand steps are all that it may execute, so it cannot be visiting the cycles between.
  write("far.json",
        R"({"cpu": "skylake", "steps": [{"open": "c", "event": "cycles"}, {"enable": "c"},
    {"repeat": 1e12, "steps": [{"run": 9}, {"branch": "cond", "to": "0x400000"}]}]})");
  EXPECT_EQ(cycle_after("far.json --max-steps 1000",
                        "step 1e4\nwatch LVTPC if 0\nbreak 5e12\nbreak 6e12\nc\nc\nrc\nrs 1e12"),
            4'000'000'000'000U);
  EXPECT_EQ(cycle_after("far.json --max-steps 1e5", "goto 1e12\nwatch ip\nrc"), 999'999'999'999U);
}

TEST_F(Stepper, CtrlCInterruptsALoopInWhichNothingHappens) {
  write(
      "busy.json",
      R"({"cpu": "atom", "steps": [{"repeat": 1e15, "steps": [{"run": 1}, {"set": "x", "value": 1}]}]})");
  write("commands", "continue\nquit\n");
  const Output output = shell(
      "env --default-signal=INT pmusim step busy.json --timeout 60 < commands > out & "
      "until grep -qs continue out; do sleep 0.01; done; kill -INT $!; wait $!");
  EXPECT_EQ(output.status, 0);
  EXPECT_TRUE(has(read("out"), "Interrupted.\n"));
}

TEST_F(Stepper, CompletesWordsAndRecallsLinesOnATerminal) {
  // Tab finishes two words, and Ctrl-P brings a line back. A typo there is forgiven.
  write("keys", "bre\toverf\t\nstep 7\n\x10\nstpe\nquit\n");
  const Output output = shell(
      "(until grep -qs '(pmusim)' out; do sleep 0.01; done; cat keys) | "
      "TERM=xterm timeout 60 script -qec 'pmusim step race.json' /dev/null > out");
  EXPECT_EQ(output.status, 0);
  EXPECT_TRUE(has(read("out"), "Breakpoint 1, overflow"));
  EXPECT_TRUE(has(read("out"), "cycle 14: "));
}

}  // namespace
}  // namespace pmusim::test
