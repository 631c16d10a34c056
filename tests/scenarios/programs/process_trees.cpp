#include "harness.hpp"

namespace pmusim::program {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using text::cat;

class ProcessTree : public WithPerf {
 protected:
  /// How many more instructions `wrapper` counts around one program than around another, whose
  /// name is as long.
  std::uint64_t extra(const std::string& wrapper) const {
    output("mkdir -p a b; cp $GUESTS/fork a/p; cp $GUESTS/kinds b/p");
    return counts(cat("-e instructions ", wrapper, " a/p")).at(0) -
           counts(cat("-e instructions ", wrapper, " b/p")).at(0);
  }
  std::string sampled_names() const {
    return perf("script -F comm", "tr -d ' ' | sort -u | xargs");
  }
};

TEST_F(ProcessTree, CountsExactlyWhatAWrapperRuns) {
  write("shim", "#!/bin/sh -e\nexec \"$@\"\n");
  output("chmod +x shim");
  for (const char* wrapper : {"env", "env ./shim", "tasks descriptor"}) {
    EXPECT_EQ(extra(wrapper), 400019 - 805) << wrapper;
  }
}

TEST_F(ProcessTree, FollowsAnExecFromAnotherThreadAndOfTheProgramItself) {
  output("pmusim record -e instructions -c 10000 tasks self $GUESTS/closed");
  EXPECT_EQ(perf("script -F comm", "grep -c closed"), "20\n");
}

TEST_F(ProcessTree, LeavesAFailedExecToTheKernel) {
  write("bare", "echo no first line");
  const Outcome outcome =
      shell("chmod +x bare; pmusim stat sh -c './absent; echo $?; ./bare; tasks fault /bin/true'");
  EXPECT_EQ(outcome.out, "127\nno first line\n");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, Not(HasSubstr("Incomplete")));
}

TEST_F(ProcessTree, KeepsVariablesThatAreTheProgramsFromQemu) {
  EXPECT_EQ(output("QEMU_GUEST_BASE=0x100000000000 pmusim stat env QEMU_STRACE=1 sh -c 'echo "
                   "$QEMU_GUEST_BASE $QEMU_STRACE' 2>err"),
            "0x100000000000 1\n");
  EXPECT_THAT(read("err"), Not(HasSubstr("brk(")));
}

TEST_F(ProcessTree, WithoutInheritanceFollowsExecButNotFork) {
  EXPECT_EQ(extra("--no-inherit env") + 805, 13);
  counts("--save-trace trace fork");
  EXPECT_EQ(counts("-e instructions --no-inherit --replay trace"), Counts{13});
}

TEST_F(ProcessTree, NamesEachProcessOfAPipelineAndReplaysIt) {
  EXPECT_EQ(output("pmusim record -g --save-trace trace sh -c 'seq 9999 | sort -r | tail -1'"),
            "1\n");
  EXPECT_EQ(sampled_names(), "seq sh sort tail\n");
  EXPECT_THAT(perf("report --stdio --no-children -g none --sort comm,dso"),
              ContainsRegex("sort +sort"));
  output("pmusim record -g -o again --replay trace; cmp perf.data again");
}

TEST_F(ProcessTree, FollowsMakeIntoTheCompiler) {
  if (!has("make") || !has("gcc")) GTEST_SKIP() << "needs the packages make and gcc";
  write("Makefile", "all: a.o b.o\n%.o: %.c\n\tgcc -c $<\n");
  output(
      "echo 'int a;' >a.c; echo 'int b;' >b.c; MAKEFLAGS= pmusim record make -j2; test -s a.o -a "
      "-s b.o");
  EXPECT_EQ(sampled_names(), "as cc1 gcc make\n");
  EXPECT_EQ(perf("script -F comm,pid", "grep cc1 | sort -u | wc -l"), "2\n");
  EXPECT_THAT(perf("report --stdio --sort dso"), Not(HasSubstr("unknown")));
}

TEST_F(ProcessTree, GivesThreadsTheirNames) {
  output("pmusim record tasks names");
  EXPECT_EQ(sampled_names(), "boss tasks worker\n");
}

TEST_F(ProcessTree, MarksWhatItCannotFollowInTheResultItself) {
  output("cp $GUESTS/kinds special; chmod u+s special");
  const std::string mark = "1 program was not followed or counted: ./special (set-uid)";
  for (const char* form : {"", "-x,", "--json"}) {
    EXPECT_THAT(output(cat("pmusim stat -q -o out ", form, " env ./special; cat out")),
                HasSubstr(mark));
  }
  EXPECT_THAT(output("pmusim record sh -c './special; :'; perf report --header-only"),
              HasSubstr(mark));

  write("old.s", "mov $1, %eax; xor %ebx, %ebx; int $0x80\n");
  if (shell("as --32 old.s -o old.o && ld -m elf_i386 old.o -o old && ./old").status != 0) {
    GTEST_SKIP() << "this machine runs no 32-bit programs";
  }
  EXPECT_THAT(output("pmusim stat -o - env ./old"), HasSubstr("./old (a 32-bit program)"));
}

TEST_F(ProcessTree, EndsWithItsFirstProcessAndLetsTheOthersGoOn) {
  const std::string result = output(R"(mkfifo go done
      pmusim stat -o - sh -c '(read x <go; i=0; while [ $i -lt 999 ]; do i=$((i+1)); done; env echo $i >done) &'
      echo >go; cat done)");
  EXPECT_THAT(result, ContainsRegex("Incomplete: 1 process outlived the command.*\n999\n$"));
}

using SlowProcessTree = ProcessTree;

TEST_F(SlowProcessTree, UsesThePlacesOfFinishedProcessesAgain) {
  EXPECT_THAT(
      output("pmusim stat -o - sh -c 'i=0; while [ $i -lt 1100 ]; do (:); i=$((i+1)); done'"),
      HasSubstr("the counts are of 1,101 processes"));
}

TEST_F(ProcessTree, SaysThatTurnsOfThreadsCanMoveACount) {
  EXPECT_THAT(shell("pmusim stat threads").err, HasSubstr("if they spin"));
  EXPECT_THAT(shell("pmusim stat kinds").err, Not(HasSubstr("turns")));
}

}  // namespace
}  // namespace pmusim::program
