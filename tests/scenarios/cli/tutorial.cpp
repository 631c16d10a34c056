// Follows the manual's `console` blocks word for word.
#include <gtest/gtest.h>

#include <sstream>

#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

/// A line that starts with "$ ", and all that the page shows up to the next one.
struct Example {
  std::string command;
  std::string typed{};  ///< What follows the stepper's prompts.
  std::string shown{};
};

std::vector<Example> examples_in(const std::string& page) {
  const std::string prompt = "(pmusim) ";
  std::vector<Example> examples;
  std::istringstream lines(read_file(in_tree(page)));
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inside = line == "```console";
    } else if (inside && line.starts_with("$ ")) {
      examples.push_back({line.substr(2)});
    } else if (inside) {
      if (line.starts_with(prompt)) examples.back().typed += line.substr(prompt.size()) + '\n';
      examples.back().shown += line + '\n';
    }
  }
  return examples;
}

void follow(const std::string& page) {
  const Workshop checkout;
  std::filesystem::create_directory_symlink(in_tree("scenarios"), checkout.path("scenarios"));
  ASSERT_EQ(checkout.shell("mkdir build && ln -s \"$(command -v pmusim)\" build/").status, 0);
  const std::vector<Example> examples = examples_in(page);
  ASSERT_FALSE(examples.empty());
  for (const auto& [command, typed, shown] : examples) {
    checkout.write("typed", typed);
    EXPECT_EQ(checkout.shell("(" + command + ") < typed 2>&1").out, shown) << command;
  }
}

TEST(Tutorial, PrintsWhatItShows) { follow("docs/tutorial.md"); }
TEST(Tutorial, SoDoesTheSteppersPage) { follow("docs/stepper.md"); }
TEST(Tutorial, SoDoesTheExplorersPage) { follow("docs/explore.md"); }
TEST(Tutorial, SoDoesTheGallerysPage) { follow("docs/bugs.md"); }

}  // namespace
}  // namespace pmusim::test
