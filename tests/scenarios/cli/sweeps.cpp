// Sweeps: their values, and the pictures of where they fail.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "model/arch/text.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using text::cat;

class Sweeps : public testing::Test, protected Workshop {
 protected:
  /// The scenario fails where `condition` holds.
  Output sweep(std::string_view condition, std::string_view options) const {
    write("s.json",
          cat(R"({"name": "<b> & \"c\"", "cpu": "atom", "params": {"a": 0, "b": 0}, "steps": [
      {"cpuid": 10, "as": "id"}, {"set": "x", "value": ")",
              condition, R"("}, {"expect": {"reads": {"x": 0}}}]})"));
    return shell(cat("pmusim sweep s.json ", options));
  }
  std::string query(std::string_view path) const {
    return shell(cat("xmllint --xpath '", path, "' map.svg")).out;
  }
};

TEST_F(Sweeps, TakeListsOfNumbersAndOfWords) {
  // Haswell has version 3 of architectural monitoring, and Skylake version 4.
  const json result =
      json::parse(sweep("(id.eax & 255) == 4 && b > 5",
                        "--vary cpu=haswell,skylake --vary 'params.b=0x10, 1e3,2' --json")
                      .out);
  EXPECT_EQ(result["runs"], 6);
  const auto point = [](int b) {
    const json values{{"cpu", "skylake"}, {"params.b", b}};
    return json{{"first", values}, {"last", values}};
  };
  EXPECT_EQ(result["ranges"], json::array({point(16), point(1000)}));
  EXPECT_EQ(shell(result["replay"]).status, 1);
}

TEST_F(Sweeps, RefuseValuesThatWouldBeMisreadBeforeTheyRun) {
  for (const char* options :
       {"--vary params.a=0-200", "--vary params.a=1,000", "--vary params.a=1,500..2,500",
        "--vary params.a=1,,2", "--vary params.a=1,", "--vary params.a=", "--vary params.a=1,b,2x",
        "--vary cpu=atom,zen,haswell --vary params.a=0..99999999",
        "--vary params.a=0,1 --vary params.b=0,1 --vary model=28,38 --plot map.svg",
        "--vary params.a=0..99999999 --plot map.png",
        "--vary params.a=0..99999999 --plot no/map.svg"}) {
    const Output output = sweep("0", options);
    EXPECT_EQ(output.status, 2) << options;
    EXPECT_EQ(output.out, "") << options;
  }
}

TEST_F(Sweeps, DrawAMapOverTwoKeys) {
  EXPECT_THAT(sweep("b > 1 && b < a + 2", "--vary params.a=0..2 --vary params.b=0..4").out,
              HasSubstr("15 runs, 3 failed\n"
                        "            params.b\n"
                        "  params.a  0 1 2 3 4\n"
                        "         0  . . . . .\n"
                        "         1  . . # . .   2\n"
                        "         2  . . # # .   2..3\n"));
}

TEST_F(Sweeps, ShowALoneFailureInAMapThatHadToShrink) {
  // Two values to a column, and the list goes down the side.
  const std::string out =
      sweep("a == 9 && b == 61", "--vary params.b=0..119 --vary params.a=8,9").out;
  EXPECT_THAT(out, HasSubstr(cat("8  ", std::string(60, '.'), "\n")));
  EXPECT_THAT(out,
              HasSubstr(cat("9  ", std::string(30, '.'), '+', std::string(29, '.'), "  61\n")));
}

TEST_F(Sweeps, DoNotDrawAnotherShardsPointsAsPassing) {
  EXPECT_THAT(sweep("b == 2", "--vary params.a=7,8 --vary params.b=0..3 --shard 1/2").out,
              HasSubstr("7  .   #     2\n"));
}

TEST_F(Sweeps, PlotEachFailingStretchAndKeepTextAsText) {
  EXPECT_EQ(sweep("a == 1 && b >= 30 && b < 50",
                  "--vary params.a=0..1 --vary params.b=0..90:10 --plot map.svg")
                .status,
            1);
  EXPECT_EQ(query("string(/*/*[1])"), "<b> & \"c\"\n");
  const std::string failing = R"(/*/*[contains(., ": fail")])";
  EXPECT_EQ(query(cat("concat(count(", failing, "), ", failing, ')')),
            "1params.a=1 params.b=30..40:10: fail\n");
  // It has two of the ten columns, after the first three.
  const std::string passing = R"(/*/*[starts-with(., "params.a=0")])";
  EXPECT_EQ(query(cat("concat(10 * ", failing, "/@width div ", passing, "/@width, 10 * (", failing,
                      "/@x - ", passing, "/@x) div ", passing, "/@width)")),
            "23\n");
}

TEST_F(Sweeps, PlotOneKeyAndASweepThatPasses) {
  EXPECT_EQ(sweep("0", "--vary params.a=0..9 --plot map.svg").status, 0);
  EXPECT_THAT(query("string(/)"),
              testing::AllOf(HasSubstr("params.a=0..9: pass"), Not(HasSubstr(": fail"))));
}

}  // namespace
}  // namespace pmusim::test
