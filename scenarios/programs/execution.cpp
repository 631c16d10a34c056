#include "scenarios/programs/execution.hpp"

#include <csignal>
#include <cstring>

#include "model/arch/text.hpp"

namespace pmusim::program {

std::vector<std::string> Ending::notices() const {
  using text::cat;
  std::vector<std::string> all;
  if (children != 0) {
    all.push_back(cat("the program started ", text::grouped(children),
                      children == 1 ? " child process, which was" : " child processes, which were",
                      " not followed or counted; to measure a child, run it directly"));
  }
  if (replaced) {
    all.emplace_back(
        "the program replaced itself by execve, and what ran after that was not followed or "
        "counted; to measure the new program, run it directly");
  }
  if (unseen_outcomes != 0) {
    all.push_back(cat("the LBR lacks up to ", text::grouped(unseen_outcomes),
                      " of the branches counted: each led into a signal handler that did not "
                      "return to show its outcome"));
  }
  if (signal != 0) {
    all.push_back(cat("the program was killed by signal ", signal, " (",
                      strsignal(static_cast<int>(signal)), ")",
                      signal == SIGILL ? "; the emulated CPU has SSE4.2 but no AVX, so build for "
                                         "-march=x86-64-v2 or lower"
                                       : ""));
  }
  return all;
}

}  // namespace pmusim::program
