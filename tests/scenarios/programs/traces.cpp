#include <random>

#include "harness.hpp"
#include "scenarios/programs/trace_reader.hpp"
#include "scenarios/programs/trace_writer.hpp"

namespace pmusim::program {
namespace {

using testing::HasSubstr;
using text::cat;

struct Transcript : Listener {
  void on_start(const Process& it) override { text += cat(it.id, it.name, it.command, '\n'); }
  void on_mapping(const Mapping& it) override {
    text += cat(it.start, ' ', it.size, ' ', it.offset, it.path, it.build_id, '\n');
  }
  void on_thread(ThreadId thread) override { text += cat("thread ", thread, '\n'); }
  void on_thread_exit() override { text += "exit\n"; }
  void on_blocks(std::span<const RetiredBlock> blocks) override {
    for (const auto& [it, next] : blocks) {
      text += cat(it->start(), ' ', it->size(), ' ', it->end(), ' ',
                  it->branch() ? static_cast<int>(*it->branch()) : -1, ' ', next, '\n');
    }
  }
  void on_end(const Ending& it) override {
    text += cat(it.exit_status(), text::listed(it.notices()));
  }

  std::string text;
};

class Trace : public InFolder {
 protected:
  /// Gives its transcript.
  std::string save_random_run(unsigned blocks) const {
    std::mt19937_64 random(1);
    Transcript heard;
    TraceWriter writer(path("trace"), heard);
    writer.on_start({42, "name", "name -x"});
    writer.on_mapping({0x1000, 0x2000, 0x3000, "/a file", std::string("\0\1\2", 3)});
    for (unsigned count = 0; count < blocks; ++count) {
      if (count % 7 == 0) writer.on_thread(count % 5);
      const std::vector<std::uint8_t> lengths(1 + random() % 4,
                                              static_cast<std::uint8_t>(1 + count % 15));
      const Block block(random(), lengths, trace_format::branch_kinds[random() % 8], random());
      writer.on_block(block, block.is_indirect() ? random() : block.target());
      if (block.branch() == BranchKind::cond) writer.on_block(block, block.end());
    }
    writer.on_thread_exit();
    writer.on_end({.signal = 11, .children = 2, .replaced = true, .unseen_outcomes = 3});
    return heard.text;
  }

  /// The transcript, or the error.
  std::string replay(const std::string& bytes) const {
    std::filesystem::remove(path("copy"));  // Truncating a file can wait for the disk.
    write("copy", bytes);
    Transcript heard;
    try {
      replay_trace(path("copy"), heard);
    } catch (const ProgramError& error) {
      return error.what();
    }
    return heard.text;
  }
};

TEST_F(Trace, ReplaysWhatWasSavedThroughManyChunksAndReusedSlots) {
  const std::string saved = save_random_run(trace_format::slots + 1000);
  EXPECT_TRUE(replay(read("trace")) == saved);
}

TEST_F(Trace, SaysThatItIsCutShortWhereverTheCutIs) {
  save_random_run(10);
  const std::string whole = read("trace");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    ASSERT_THAT(replay(whole.substr(0, size)), HasSubstr("is cut short")) << size;
  }
  EXPECT_THAT(replay(whole + "x"), HasSubstr("something follows its end"));
}

TEST_F(Trace, NeverReplaysDifferentlyAfterABitIsFlipped) {
  const std::string saved = save_random_run(10);
  const std::string whole = read("trace");
  for (std::size_t bit = 0; bit < whole.size() * 8; bit += 7) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    ASSERT_THAT(replay(damaged), testing::AnyOf(testing::StartsWith("the trace "), saved)) << bit;
  }
}

TEST_F(Trace, NamesWhatIsWrongWithAFileThatItCannotRead) {
  for (const auto& [file, message] : {std::pair{"missing", "No such file"},
                                      {".", "Is a directory"},
                                      {"other", "is not one of pmusim's"},
                                      {"newer", "format version 2"}}) {
    write("other", "PERFILE2 and more");
    write("newer", std::string("PMUSIMTR\2\0\0\0", 12));
    const Outcome outcome = shell(cat("pmusim record --replay ", file));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(exists(path("perf.data")));
  }
}

// Of guests/kinds.S. It must never be written again.
const std::string version_1 = " --replay $TESTS/version-1.trace";

TEST_F(Trace, OfVersion1GivesItsCountsOnEveryX86Cpu) {
  for (const char* cpu :
       {"core2", "atom", "nehalem", "westmere", "sandybridge", "sandybridge-ep", "ivybridge",
        "haswell", "silvermont", "skylake", "amd-fam10h", "amd-fam15h"}) {
    EXPECT_EQ(counts(cat("-e instructions,branches --cpu ", cpu, version_1)), (Counts{805, 701}))
        << cpu;
  }
}

TEST_F(Trace, FeedsTheVendorsEventsForEachKindOfBranch) {
  // In each of 100 rounds: 2 calls, 2 returns, 2 jumps and the loop's branch.
  const auto count = [&](const char* kind) {
    return counts(cat("-e br_inst_retired.", kind, version_1)).at(0);
  };
  EXPECT_EQ(count("near_taken"), 699);
  EXPECT_EQ(count("not_taken"), 1);
  EXPECT_EQ(count("conditional"), 100);
  EXPECT_EQ(count("near_call"), 200);
  EXPECT_EQ(count("near_return"), 200);
  EXPECT_EQ(count("far_branch"), 1);
  EXPECT_EQ(count("all_branches"), 701);
}

TEST_F(Trace, ShowsWhatAProgramCannotFeedAsNotSupported) {
  EXPECT_EQ(shell("pmusim stat -x, -e cache-misses,task-clock -e cycles:k" + version_1).err,
            "<not supported>,,cache-misses,0,100.00,,\n"
            "<not supported>,,task-clock,0,100.00,,\n"
            "<not supported>,,cycles:k,0,100.00,,\n");
}

TEST_F(Trace, RefusesEventsAndOptionsWithTheReason) {
  struct Case {
    const char* arguments;
    int status;
    const char* message;
  };
  for (const auto& [arguments, status, message] :
       std::vector<Case>{{"stat -e cycels", 2, "did you mean \"cycles\""},
                         {"stat -e '{cycles'", 2, "write a group as"},
                         {"stat --cpu power4", 2, "x86"},
                         {"stat --cpu core2 -e '{branches,branches,branches}'", 1, "counter"},
                         {"record -e cache-misses", 1, "feeds only"},
                         {"record -b --cpu amd-fam10h", 1, "LBR"},
                         {"record -j call_stack --cpu nehalem", 1, "call"},
                         {"record -j anny", 2, "did you mean \"any\""},
                         {"record -c 0", 2, "period"},
                         {"record -F 999", 2, "-c"},
                         {"record -o no/folder", 2, "create its folder"}}) {
    const Outcome outcome = shell(cat("pmusim ", arguments, version_1));
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(output("ls"), "");
}

TEST_F(Trace, WritesAWaveformOfTheSamplesThatItTakes) {
  output("pmusim record -b -e instructions -c 100 --vcd run.vcd" + version_1);
  EXPECT_THAT(read("run.vcd"), testing::AllOf(HasSubstr("$enddefinitions"), HasSubstr(" TOS ")));
}

TEST_F(Trace, IsAStepOfAScenarioThatFindsItBesideItself) {
  output("mkdir in; cp $TESTS/version-1.trace in/kinds.trace");
  write("in/scenario.json", R"({"cpu": "haswell", "timing": "ideal", "steps": [
    {"open": "i", "event": "instructions:u"}, {"open": "t", "event": "r20c4:u"},
    {"enable": ["i", "t"]},
    {"repeat": 50, "steps": [{"trace": "kinds.trace"}]},
    {"expect": {"events": {"i": {"count": "40250"}, "t": {"count": "34950"}}}}]})");
  output("pmusim run in/scenario.json; pmusim run --engine step in/scenario.json");
  for (const char* spoil : {"truncate -s -1", "rm"}) {
    const Outcome outcome = shell(cat(spoil, " in/kinds.trace; pmusim run in/scenario.json"));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("kinds.trace"));
  }
}

}  // namespace
}  // namespace pmusim::program
