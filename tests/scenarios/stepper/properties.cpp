// What holds of the stepper on any scenario.
#include <gtest/gtest.h>

#include <algorithm>

#include "model/arch/text.hpp"
#include "tests/support/random_scenario.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using text::cat;

std::vector<std::string> scenarios() {
  std::vector<std::string> all{
      read_file(in_tree("scenarios/library/power4/marked-sampling.json")),
      read_file(in_tree("scenarios/library/bugs/power4-sample-enable-race.bug.json"))};
  for (const std::string_view cpu : x86_cpu_names()) {
    all.push_back(random_bare_metal_scenario(cpu, all.size()));
    all.push_back(random_driver_scenario(cpu, all.size()));
  }
  return all;
}

std::string random_walk(Dice& dice) {
  std::string commands;
  for (int move = 0; move < 25; ++move) {
    commands += dice.one_in(2)
                    ? cat(dice.pick({"step ", "reverse-step ", "next ", "reverse-next ", "goto "}),
                          dice.between(1, dice.pick({3U, 50U, 3000U})))
                    : dice.pick({"continue", "reverse-continue", "break pmi", "break overflow",
                                 "break write", "watch pmc1", "delete", "why", "where",
                                 "info events", "info counters", "info warnings"});
    commands += '\n';
  }
  return commands;
}

std::string repeated(std::string_view line, int times) {
  std::string out;
  while (times-- > 0) out += line;
  return out;
}

class StepperProperty : public testing::Test, protected Workshop {
 protected:
  /// What each command prints.
  std::vector<std::string> replies(const std::string& commands, std::string_view options = "") {
    write("commands", commands + "quit\n");
    const Output output = shell(cat("pmusim step s.json ", options, " < commands"));
    EXPECT_EQ(output.err, "");
    std::vector<std::string> all;
    for (std::size_t at = output.out.find("(pmusim) "); at != std::string::npos;) {
      const std::size_t start = output.out.find('\n', at) + 1;
      at = output.out.find("(pmusim) ", start);
      if (at != std::string::npos) all.push_back(output.out.substr(start, at - start));
    }
    return all;
  }
};

TEST_F(StepperProperty, SteppingNeverChangesAResult) {
  Dice dice(1);
  for (const std::string& scenario : scenarios()) {
    write("s.json", scenario);
    const std::vector<std::string> parts{"signals", "registers", "reads", "events", "warnings"};
    std::string commands = random_walk(dice) + "delete\ngoto 1e16\n";
    for (const std::string& part : parts) commands += cat("print ", part, '\n');
    std::vector<std::string> seen = replies(commands);

    const std::string state = shell("pmusim run s.json --json").out;
    for (auto part = parts.rbegin(); part != parts.rend(); ++part, seen.pop_back()) {
      std::string json = seen.back().substr(part->size() + 3);
      json.pop_back();
      EXPECT_NE(state.find(cat('"', *part, "\":", json)), std::string::npos) << json << scenario;
    }
    const std::string verdict = seen.back().substr(seen.back().find('\n') + 1);
    EXPECT_NE(verdict, "");
    EXPECT_TRUE(shell("pmusim run s.json").out.starts_with(verdict)) << verdict;
  }
}

TEST_F(StepperProperty, BothEnginesShowTheSameAtEveryStop) {
  Dice dice(2);
  for (const std::string& scenario : scenarios()) {
    write("s.json", scenario);
    const std::string commands = random_walk(dice) + "why\nprint registers\n";
    EXPECT_EQ(replies(commands), replies(commands, "--engine step")) << commands << scenario;
  }
}

TEST_F(StepperProperty, GoingBackwardsMeetsTheSameStopsInReverse) {
  constexpr int stops = 12;
  const std::string points = "break pmi\nbreak overflow\nbreak read\nbreak 99\nwatch pmc1 >> 6\n";
  for (const std::string& scenario : scenarios()) {
    write("s.json", scenario);
    const auto all = replies(points + repeated("c\n", stops) + repeated("rc\n", stops));
    const auto turn = all.begin() + 5 + stops;
    std::vector<std::string> out(turn - stops, turn - 1);
    // Past the end there is no further stop, and the last is where it turns.
    while (!out.empty() && (out.back().starts_with("The run is over") ||
                            out.back().find("at the end of the run") != std::string::npos))
      out.pop_back();
    std::reverse(out.begin(), out.end());
    EXPECT_TRUE(std::equal(out.begin(), out.end(), turn)) << scenario;
  }
}

TEST_F(StepperProperty, WatchingAControlRegisterMissesNoChange) {
  // Naming `cycle` makes the watchpoint look at every cycle.
  for (const std::string& scenario : scenarios()) {
    write("s.json", scenario);
    const runner::Scenario compiled = compile_text(scenario);
    std::string quick;
    for (const model::RegisterInfo& info : compiled.cpu->registers) {
      if (!info.counter && info.name.find("LASTBRANCH") == std::string::npos &&
          info.name.find("_INFO") == std::string::npos && !info.name.ends_with("_IP"))
        quick += cat("delete\nwatch ", info.name, "@\nrun\nc\nc\n");
    }
    const auto stops = [&](std::string_view suffix) {
      std::string commands;
      for (const char c : quick) commands += c == '@' ? std::string(suffix) : std::string(1, c);
      return replies(commands);
    };
    auto slow = stops("+0*cycle");
    for (std::string& reply : slow) {
      if (const auto at = reply.find("+0*cycle"); at != std::string::npos) reply.erase(at, 8);
    }
    EXPECT_EQ(stops(""), slow) << scenario;
  }
}

}  // namespace
}  // namespace pmusim::test
