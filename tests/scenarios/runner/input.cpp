// Reading scenarios: what is accepted, and what is said of the rest.
#include <gtest/gtest.h>

#include "model/arch/text.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using text::cat;

/// The steps start at line 2, column 1.
std::string with_steps(std::string_view steps, std::string_view settings = "") {
  return cat(R"({"cpu": "skylake", )", settings, "\"steps\": [\n", steps, "]}");
}

testing::AssertionResult says(const std::string& message, std::string_view start,
                              std::string_view words) {
  if (message.starts_with(start) && message.find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << message;
}

TEST(BadInput, NamesItsLineColumnAndFix) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {R"({"run": 1},)", "2:12:", "remove the comma"},
      {R"({"run": 0x10})", "2:10:", "in quotes"},
      {R"({"run": NaN})", "2:9:", "whole number"},
      {R"({"read": 1, "fault": True})", "2:22:", "lower case"},
      {"```", "2:1:", "backticks"},
      {R"({"run": 1} {"run": 2})", "2:12:", "missing comma"},
      {R"({"rnu": 1})", "2:2:", R"(did you mean "run")"},
      {R"({"run": 1, /* é */ "signls": {}})", "2:20:", R"(did you mean "signals")"},
      {R"({"run": 1, "run": 2})", "2:12:", "repeated key"},
      {R"({"run": 1, "halt": 2})", "2:12:", "one thing"},
      {R"({"run": true})", "2:9:", "must be a number"},
      {R"({"run": 1.5})", "2:9:", "not a whole number"},
      {R"({"run": -1})", "2:9:", "it is -1"},
      {R"({"run": "010"})", "2:9:", "octal"},
      {R"({"run": "1,000"})", "2:9:", "comma"},
      {R"({"run": "1 / 0"})", "2:9:", "divides by zero"},
      {R"({"run": "n"})", "2:9:", "no step reads or sets it"},
      {R"({"run": 18446744073709551616})", "2:9:", "64 bits"},
      {R"({"run": 1, "signals": {"instructions": 256}})", "2:40:", "from 0 to 255"},
      {R"({"run": 1, "signals": {"llc_mises": 1}})", "2:24:", R"(did you mean "llc_misses")"},
      {R"({"run": 1, "signals": {"instructions": 1, "r00c0": 2}})", "2:43:", "one signal"},
      {R"({"repeat": 1e9, "steps": [{"run": 1e8}]})", "2:1:", "10^16"},
      {R"({"branch": "cond"})", "2:1:", R"("to" is missing)"},
      {R"({"read": "IA32_PMC9"})", "2:10:", "unknown register"},
      {R"({"open": "a", "event": "cycels"})", "2:24:", R"(did you mean "cycles")"},
      {R"({"open": "a", "event": "cycles:x"})", "2:24:", "modifier"},
      {R"({"open": "a", "event": "cpu/umsk=1/"})", "2:24:", R"(did you mean "umask")"},
      {R"({"enable": "a"})", "2:2:", "no step opens"},
      {R"({"do": "a"})", "2:8:", "unknown block"},
      {R"({"claim": true})", "2:2:", "on_pmi"},
      {R"({"expect": {"signals": {"cycles:u": 0}}})", "2:25:", "both modes"},
      {R"({"set": "x", "value": 1}, {"cpuid": 1, "as": "x"})", "2:46:", "another name"},
      {R"({"open": "a", "event": "cpu/ldlat=3,offcore_rsp=1/"})", "2:24:", "only one"},
      {R"({"expect": {}})", "2:12:", "empty"},
      {R"({"expect": {"warnings": [{}]}})", "2:26:", "empty"},
      {R"({"expect": {"cycle": {"mask": 0, "equals": 0}}})", "2:31:", "out of range"},
      {R"({"expect": {"cycles": 1}})", "2:13:", R"(did you mean "cycle")"},
      {R"({"expect": {"registers": {"0xc9": 0}}})", "2:27:", "unknown register"},
      {R"({"expect": {"reads": {"x": 0}}})", "2:28:", "no step reads"},
      {R"({"expect": {"events": {"x": {"count": 0}}}})", "2:24:", "no step opens"}};
  for (const auto& [step, place, words] : cases)
    EXPECT_TRUE(says(complaint(with_steps(step)), place, words)) << step;
}

TEST(BadInput, CoversTheSettingsAndTheWholeFile) {
  EXPECT_TRUE(
      says(complaint(R"({"cpu": "skylack", "steps": []})"), "1:9:", R"(did you mean "skylake")"));
  EXPECT_TRUE(says(complaint(R"({"pmusim": 2, "cores": 4})"), "1:12:", "version"));
  EXPECT_TRUE(says(complaint(""), "1:1:", "empty"));
  EXPECT_TRUE(says(complaint(std::string("\xff\xfe{\0", 4)), "1:1:", "UTF-16"));
  EXPECT_TRUE(says(complaint(with_steps("") + std::string("\0x", 2)), "2:3:", "NUL"));
  EXPECT_TRUE(says(complaint(std::string(100'000, '[')), "1:257:", "nest"));
  EXPECT_TRUE(
      says(complaint(with_steps("", R"("blocks": {"a": [{"do": "b"}], "b": [{"do": "a"}]}, )")),
           "1:", "calls itself"));
  EXPECT_TRUE(
      says(complaint(with_steps(R"({"tick": 1})", R"("on_pmi": [], )")), "1:20:", "driver steps"));
  EXPECT_TRUE(says(complaint(with_steps(""), {{"timing.pmi_latncy", "1"}}),
                   "0:0:", R"(did you mean "pmi_latency")"));
  EXPECT_TRUE(says(complaint(with_steps(""), {{"params.n", "1"}}), "0:0:", "no such parameter"));
}

TEST(BadInput, RefusesAChainOfBlocksThatWouldOverflowTheStack) {
  std::string blocks = R"("blocks": {"b0": [{"run": 1}])";
  for (int n = 1; n < 500; ++n) blocks += cat(R"(, "b)", n, R"(": [{"do": "b)", n - 1, R"("}])");
  EXPECT_TRUE(says(complaint(with_steps("", blocks + "}, ")), "1:", "nest"));
}

TEST(Input, IsTheSameHoweverItWasSavedOrSpelt) {
  const std::string clean = with_steps(
      R"({"write": "IA32_PMC0", "value": 4096}, {"run": 1000, "signals": {"llc_misses": 5}})");
  const std::string messy =
      "\xef\xbb\xbf// note\r\n{\"cpu\": \"SkyLake\", /* x */ \"steps\": [\r\n"
      R"({"write": "0XC1", "value": "0x1_000", "comment": "x"}, {"run": 1e3, "mode": "USER", "signals": {"LLC_Misses": "0b101"}}]})";
  EXPECT_EQ(play(messy).state, play(clean).state);
}

/// So many that they are not kept as a tree. Each has a line, and takes one cycle.
std::string many_steps() {
  std::string steps;
  for (int n = 0; n < 9000; ++n) steps += "{\"run\": 1},\n";
  return steps;
}

TEST(LongLists, RunInFullWhereverTheyStand) {
  const std::string list = cat('[', many_steps(), R"(/* ] */ {"r\u0075n": "\u0031"}])");
  const std::string steps = cat(many_steps(), R"({"repeat": 2, "steps": )", list,
                                R"(}, {"if": 0, "steps": [], "else": )", list, R"(}, {"do": "b"})");
  const Played played = play(with_steps(steps, cat(R"("blocks": {"b": )", list, "}, ")));
  EXPECT_EQ(played.result.cycles, 9000U + 4 * 9001);
}

TEST(LongLists, KeepTheAddressesOfStepsThatAreOtherwiseAlike) {
  const Played played = play(with_steps(R"(
      {"write": "IA32_DEBUGCTL", "value": 1},
      {"branch": "call", "from": 100, "to": 200}, {"branch": "call", "from": 300, "to": 400},
      {"branch": "call", "to": 500},
      {"run": 1, "ip": 600}, {"run": 1, "ip": 700}, {"run": 1}, {"branch": "call", "to": 800},
      {"expect": {"registers": {"0x681": 100, "0x6c1": 200, "0x682": 300, "0x6c2": 400,
                                "0x683": 400, "0x6c3": 500, "0x684": "700 + 2 * 4",
                                "0x6c4": 800}}})"));
  EXPECT_EQ(played.failures(), "");
}

TEST(LongLists, HaveTheirMistakesPlacedAsShortOnesDo) {
  for (const char* step : {R"({"rnu": 1})", R"({"run": "n"})", R"({"enable": "a"})", "7", "[]",
                           R"({"run": 1, "run": 2})", R"({"run": 1.5})", R"({"run": 1]})"}) {
    const std::string alone = complaint(with_steps(cat(step, R"(, {"run": 1})")));
    const std::string among = complaint(with_steps(cat(many_steps(), step, R"(, {"run": 1})")));
    ASSERT_TRUE(says(alone, "2:", ""));
    EXPECT_TRUE(says(among, "9002" + alone.substr(1, 20), "")) << alone;
  }
}

TEST(Numbers, KeepEveryDigitAndFollowC) {
  const std::vector<std::pair<std::string_view, std::uint64_t>> cases{
      {"9007199254740993.0", 9007199254740993},
      {"1.5e3", 1500},
      {"-1", ~0ULL},
      {"\"1e+3 - 1\"", 999},
      {"\"0xe+1\"", 15},
      {"\"1 + 2 * 3 << 1\"", 14},
      {"\"1 | 2 == 2\"", 1},
      {"\"7 - 2 - 1\"", 4},
      {"\"!0 ? ~0 >> 63 : 5\"", 1},
      {"\"0 && 1 / 0\"", 0},
      {"\"1ULL << 64\"", 0},
      {"\"-1 > 0\"", 1},
      {"\"17 % 5 ^ 3\"", 1}};
  for (const auto& [written, value] : cases) {
    const std::string steps = cat(R"({"set": "x", "value": )", written,
                                  R"(}, {"expect": {"reads": {"x": )", value, "}}}");
    EXPECT_EQ(play(with_steps(steps)).failures(), "") << written;
  }
}

TEST(Checks, ReportARepeatedFailureOnceAndGoOn) {
  const Played played = play(
      with_steps(R"({"repeat": 3, "steps": [{"run": 2}, {"expect": {"cycle": 2}}]}, {"run": 1})"));
  EXPECT_EQ(played.failures(),
            "test.json:2:58: cycle 4: cycle: expected 2, got 4 (failed 2 times)\n");
  EXPECT_EQ(played.result.cycles, 7U);
}

TEST(Checks, FailIfNeverReachedUnlessUnderAnIf) {
  const std::string block = R"("blocks": {"b": [{"expect": {"pmis": 0}}]}, )";
  EXPECT_TRUE(says(play(with_steps("", block)).failures(), "test.json:1:", "never reached"));
  EXPECT_TRUE(says(play(with_steps(R"({"repeat": 0, "steps": [{"do": "b"}]})", block)).failures(),
                   "", "never reached"));
  EXPECT_EQ(play(with_steps(R"({"if": 0, "steps": [{"do": "b"}]})", block)).failures(), "");
}

TEST(Checks, IncludeAFaultOrAnErrorThatIsNeverReached) {
  for (const char* step : {R"({"read": "0x1", "fault": true})",
                           R"({"open": "a", "event": "cycles:p", "error": "EINVAL"})"}) {
    const auto failures = [&](std::string_view around) {
      return play(with_steps(cat('{', around, R"(, "steps": [)", step, "]}"))).failures();
    };
    EXPECT_TRUE(says(failures(R"("repeat": 0)"), "test.json:2:25", "never reached"));
    EXPECT_EQ(failures(R"("repeat": 1)"), "");
    EXPECT_EQ(failures(R"("if": 0)"), "");
  }
}

TEST(Runs, RefuseMoreOpenGroupsThanTheLimit) {
  std::string steps;
  for (int n = 0; n < 2048; ++n) steps += cat(R"({"event": "r01", "open": "e)", n, R"("},)");
  EXPECT_EQ(
      play(with_steps(steps + R"({"event": "r01", "open": "last", "error": "EMFILE"})")).failures(),
      "");
}

TEST(BadInput, CountsColumnsInCharactersAlongAVeryLongLine) {
  std::string comment;
  for (int n = 0; n < 3000; ++n) comment += "é";
  EXPECT_TRUE(says(complaint(with_steps(cat("/*", comment, "*/ 5"))), "2:3006:", "must be a step"));
}

TEST(Checks, EachFormCanPassAndCanFail) {
  const std::vector<std::array<std::string_view, 2>> cases{
      {R"({"cycle": {"min": 20, "max": 21}})", R"({"cycle": {"min": 21}})"},
      {R"({"registers": {"0x38f": {"mask": 3, "equals": 3}}})",
       R"({"registers": {"0x38f": {"mask": 16, "equals": 16}}})"},
      {R"({"warnings": []})", R"({"warnings": [{"kind": "lost-pmi"}]})"},
      {R"({"warnings": {"length": 0}})", R"({"warnings": {"length": 1}})"},
      {R"({"reads": {"id": {"eax": "0x07300404"}, "id.edx": "0x603"}})",
       R"({"reads": {"id": {"ebx": 1}}})"}};
  for (const auto& [right, wrong] : cases) {
    const auto failures = [](std::string_view part) {
      return play(with_steps(cat(R"({"cpuid": 10, "as": "id"}, {"expect": )", part, '}')))
          .result.failures.size();
    };
    EXPECT_EQ(failures(right), 0U) << right;
    EXPECT_EQ(failures(wrong), 1U) << wrong;
  }
}

TEST(Runs, FailOnAFaultOrARefusalThatWasNotMeantAndOnOneThatDidNotCome) {
  EXPECT_TRUE(says(play(with_steps(R"({"write": "0x38e", "value": 0})")).failures(),
                   "test.json:2:1", "read-only"));
  EXPECT_TRUE(says(play(with_steps(R"({"read": "0x38e", "fault": true})")).failures(),
                   "test.json:2:1", "expected a fault"));
  EXPECT_TRUE(says(play(with_steps(R"({"open": "a", "event": "cycles:p"})")).failures(),
                   "test.json:2:1", "EINVAL"));
  EXPECT_TRUE(
      says(play(with_steps(R"({"open": "a", "event": "cycles", "error": "ENOENT"})")).failures(),
           "", "got success"));
  EXPECT_TRUE(says(play(with_steps(R"({"set": "n", "value": "n + 1"})")).failures(),
                   "test.json:2:23", "no value yet"));
}

TEST(Runs, EndAnInterruptStormAndNameItsFlag) {
  const Played played = play(with_steps(
      R"({"open": "c", "event": "cycles", "period": 2}, {"enable": "c"}, {"run": 1000})"));
  EXPECT_TRUE(says(played.failures(), "test.json:2:", "interrupt storm"));
  EXPECT_TRUE(says(played.failures(), "test.json:2:", "--max-storm"));
  EXPECT_EQ(played.result.pmis, 1000U);
}

std::string mutated(Dice& dice, std::string text) {
  for (auto edits = dice.between(1, 3); edits > 0 && !text.empty(); --edits) {
    const std::size_t at = dice.between(0, text.size() - 1);
    const std::string piece =
        dice.one_in(3)   ? text.substr(dice.between(0, text.size() - 1), dice.between(1, 12))
        : dice.one_in(5) ? std::string(1, static_cast<char>(dice.between(0, 255)))
                         : dice.pick({"", "0", "9", "-", "e", "x", ".", ":", ",", "/", "(", "\"",
                                      "{}", "[]", "1e99", "="});
    text.replace(at, dice.between(0, 2), piece);
  }
  return text;
}

/// Any other exception, a crash or a hang fails the test.
template <class Rejection, class Parse>
void expect_both_outcomes_from_mutants(std::initializer_list<std::string> originals, int rounds,
                                       Parse parse) {
  Dice dice(11);
  int rejected = 0;
  for (int round = 0; round < rounds; ++round) {
    try {
      parse(mutated(dice, dice.pick(originals)));
    } catch (const Rejection& error) {
      EXPECT_GT(std::string_view(error.what()).size(), 10U);
      ++rejected;
    }
  }
  EXPECT_GT(rejected, 0);
  EXPECT_LT(rejected, rounds);
}

TEST(MutatedInput, ScenariosRunOrAreRejected) {
  const auto tour = [](const char* name) {
    const std::string text = read_file(in_tree(cat("scenarios/library/tour/", name, ".json")));
    return text.substr(text.find("\n{"));
  };
  expect_both_outcomes_from_mutants<runner::BadInput>(
      {tour("02-bare-metal"), tour("03-lbr-freeze"), tour("04-constraints")}, 4000,
      [](const std::string& text) { play(text, {.limits = {.steps = 20'000}}); });
}

TEST(MutatedInput, EventsAreEncodedOrRejected) {
  const auto catalog = driver::find_catalog({.family = 6, .model = 55});
  expect_both_outcomes_from_mutants<driver::BadEvent>(
      {"cpu/event=0xb7,umask=1,offcore_rsp=0x10001/u", "LLC-load-misses:uk", "r01b7:pp",
       "OFFCORE_RESPONSE_1:DMND_DATA_RD:ANY_RESPONSE"},
      3000, [&](const std::string& text) { catalog->encode(driver::parse_event(text)); });
}

TEST(MutatedInput, NumbersAreEvaluatedOrRejected) {
  expect_both_outcomes_from_mutants<runner::BadNumber>(
      {"0x1_000ULL", "12.50e+2", "!(n >> 47) ? -1 : ~0b11 % (3 - n)"}, 20'000,
      [](const std::string& text) {
        runner::Expression(text, [](std::string_view) { return std::uint64_t{2}; }).evaluate({});
      });
}

}  // namespace
}  // namespace pmusim::test
