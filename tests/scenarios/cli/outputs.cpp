// No command loses a file or a result, however its outputs are named.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "model/arch/text.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using text::cat;

class Outputs : public testing::Test, protected Workshop {
 protected:
  Outputs() {
    write("a.json", R"({"cpu": "skylake", "steps": [{"run": 9}, {"expect": {"cycle": 9}}]})");
    write("t.json", R"({"cpu": "skylake", "steps": [{"if": 0, "steps": [{"trace": "t.trace"}]}]})");
    write("t.trace", read_file(in_tree("tests/scenarios/programs/version-1.trace")));
  }

  /// Every name, with what it holds.
  std::string contents() const { return shell("find . ! -type d | sort | xargs cksum").out; }
};

TEST_F(Outputs, AClashIsRefusedBeforeAnythingRunsAndNothingChanges) {
  write("typo.json", R"({"cpu": "skylake", "steps": [{"rnu": 1}, {"trace": "t.trace"}]})");
  write("own.json", R"({"cpu": "cpus/my.cpu.json", "steps": []})");
  write("cpus/my.cpu.json", R"({"name": "my", "base": "haswell", "events": "list.txt"})");
  write("cpus/list.txt", "[]");
  write("a.jsonc.json", read("a.json"));
  write("a.jsonc", read("a.json"));
  shell(
      "for n in perf.data x.gtkw x.svg; do cp t.trace $n; done; cp /bin/true prog;"
      "ln t.trace hard; ln -s t.trace soft; ln -s new.vcd dangling");
  const std::string before = contents();
  for (const char* command :
       {"pmusim run t.json --vcd t.trace",
        "pmusim run a.json t.json -j 2 --junit t.trace",
        "pmusim run t.json --junit hard",
        "pmusim run t.json --junit soft",
        "pmusim run typo.json --junit t.trace",
        "sed \"s,t.trace,$PWD/&,\" t.json | pmusim run /dev/stdin --junit t.trace",
        "pmusim run own.json --junit cpus/list.txt",
        "pmusim run a.json --set cpu=cpus/my.cpu.json --junit cpus/list.txt",
        "pmusim run a.json --vcd n.vcd --junit ./n.vcd",
        "pmusim run a.json --vcd n.vcd --junit n.gtkw",
        "pmusim run a.json --vcd new.vcd --junit dangling",
        "pmusim run a.json --vcd - --junit /dev/stdout",
        "pmusim run a.json --vcd-failures . --junit a.vcd",
        "pmusim run a.jsonc a.jsonc.json --vcd-failures waves",
        "pmusim run a.json --junit hard >> hard",
        "pmusim run a.json >> a.json",
        "pmusim sweep t.json --vary model=78,94 --plot hard",
        "pmusim record --replay perf.data",
        "pmusim record --save-trace perf.data -- ./prog",
        "pmusim stat --replay x.gtkw --vcd x.vcd",
        "pmusim stat -o prog -- ./prog",
        "PATH=$PWD:$PATH pmusim stat -o prog -- prog",
        "pmusim stat -o prog -- env ./prog",
        "pmusim stat -o hard -- ./prog < hard"}) {
    const Output output = shell(command);
    EXPECT_EQ(output.status, 2) << command;
    EXPECT_THAT(output.err, HasSubstr("would overwrite it")) << command;
    EXPECT_EQ(output.out, "") << command;
    ASSERT_EQ(contents(), before) << command;
  }
}

TEST_F(Outputs, FilesThatDoNotClashAreLetThrough) {
  for (const char* command : {"pmusim run a.json --vcd /dev/null --junit /dev/null",
                              "pmusim run a.json ./a.json --vcd-failures waves",
                              "pmusim run a.json --vcd /dev/stdout --junit /dev/stderr > log 2>&1",
                              "pmusim run t.json --junit log", "pmusim run /dev/stdin < a.json"}) {
    EXPECT_EQ(shell(command).status, 0) << command;
  }
}

TEST_F(Outputs, AStandardStreamThatCannotTakeTheResultsIsAnError) {
  for (const char* command :
       {"pmusim run a.json --junit r.xml >&-", "pmusim run a.json --junit r.xml >/dev/full",
        "pmusim run a.json --junit /dev/stderr 2>&-", "pmusim run a.json --junit /dev/fd/7",
        "pmusim stat --replay t.trace 2>/dev/full", "pmusim stat --replay t.trace 2>&-"}) {
    EXPECT_EQ(shell(command).status, 2) << command;
    EXPECT_EQ(shell("ls -A").out, "a.json\nt.json\nt.trace\n") << command;
  }
}

TEST_F(Outputs, NoFileTakesThePlaceOfAClosedStream) {
  write("bad.json", "{");
  EXPECT_EQ(shell("pmusim run bad.json --junit r.xml 2>&- <&-").status, 2);
  EXPECT_THAT(read("r.xml"), StartsWith("<?xml"));
}

TEST_F(Outputs, AnOpenDescriptorIsWrittenInOrderUnderAnyName) {
  const std::string expected = shell("pmusim run a.json --junit r.xml && cat r.xml").out;
  shell("ln -s /dev/stdout link");
  for (const char* name : {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"}) {
    shell(cat("echo old > log; pmusim run a.json --junit ", name, " >> log"));
    EXPECT_EQ(read("log"), "old\n" + expected) << name;
    shell(cat("{ pmusim run a.json --junit ", name, "; echo end; } > log"));
    EXPECT_EQ(read("log"), expected + "end\n") << name;
  }
}

TEST_F(Outputs, AReplacedFileKeepsItsModeAndALinkStaysALink) {
  for (const std::string mode : {"600", "664"}) {
    EXPECT_EQ(shell(cat("umask 022; echo old > m.xml; chmod ", mode,
                        " m.xml; pmusim run a.json --junit m.xml >/dev/null; stat -c %a m.xml"))
                  .out,
              mode + '\n');
    EXPECT_THAT(read("m.xml"), StartsWith("<?xml"));
  }
  shell("ln -s new.xml link.xml; pmusim run a.json --junit link.xml");
  EXPECT_TRUE(std::filesystem::is_symlink(path("link.xml")));
  EXPECT_THAT(read("new.xml"), StartsWith("<?xml"));
}

TEST_F(Outputs, JunitReplacesWhatIsNotUtf8) {
  // A stray byte, a sequence cut short, a surrogate, and U+FFFF, which XML lacks.
  shell(
      R"sh(cp a.json "$(printf 'a\377b\303c\355\240\200d\357\277\277é.json')"; rm a.json t.json)sh");
  shell("pmusim run . --junit r.xml");
  EXPECT_EQ(shell("xmllint --xpath 'string(//testcase/@name)' r.xml").out, "a�b�c���d�é\n");
}

TEST_F(Outputs, ALongOutputIsTheSameFromAWorkerAndInJson) {
  constexpr std::size_t reads = 170'000;  // Their timeline is longer than is kept in memory.
  write("long.json", cat(R"({"cpu": "atom", "steps": [{"repeat": )", reads,
                         R"(, "steps": [{"read": "IA32_PERF_GLOBAL_STATUS"}]}]})"));
  shell("pmusim run long.json a.json --timeline --json -j 2 > out");
  const std::string out = read("out");
  ASSERT_GT(out.size(), std::size_t{8} << 20);
  const std::size_t end = out.find('\n');
  EXPECT_EQ(nlohmann::json::parse(out.substr(0, end))["timeline"].size(), reads);
  EXPECT_EQ(nlohmann::json::parse(out.substr(end))["file"], "a.json");
}

/// Sanitizers reserve far more address space than these limits allow.
class Memory : public testing::Test, protected Workshop {
 protected:
  void SetUp() override {
    if (shell("ulimit -v 204800; pmusim --version").status != 0)
      GTEST_SKIP() << "this build cannot start within 200 MiB of address space";
  }
};

TEST_F(Memory, JsonIsWrittenAsItIsMade) {
  write("samples.json", R"({"cpu": "skylake", "timing": "ideal", "steps": [
    {"open": "c", "event": "cycles:u", "period": 100, "branches": ["any"], "keep_samples": 1e6},
    {"enable": "c"}, {"repeat": 1500050, "steps": [{"branch": "jump", "to": 4096}]}]})");
  EXPECT_EQ(
      shell("ulimit -v 204800; pmusim run samples.json --json | tr , '\\n' | grep -c exact").out,
      "15000\n");
}

TEST_F(Memory, AMillionStepsFitIn200MiB) {
  std::string steps;
  for (int n = 0; n < 500'000; ++n)
    steps += cat(R"({"run": 3}, {"set": "x", "value": )", n, "},\n");
  write("many.json", cat(R"({"cpu": "atom", "steps": [)", steps,
                         R"({"expect": {"cycle": 1500000, "reads": {"x": 499999}}}]})"));
  const Output output = shell("ulimit -v 204800; pmusim run many.json");
  EXPECT_EQ(output.status, 0) << output.out << output.err;
}

}  // namespace
}  // namespace pmusim::test
