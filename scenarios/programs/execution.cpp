#include "scenarios/programs/execution.hpp"

#include <atomic>
#include <csignal>
#include <cstring>

#include "model/arch/text.hpp"

namespace pmusim::program {

Block::Block(Address start, std::span<const std::uint8_t> lengths, std::optional<BranchKind> branch,
             Address target)
    : start_(start), size_(static_cast<unsigned>(lengths.size())), branch_(branch) {
  static std::atomic<std::uint64_t> blocks_made;
  serial_ = ++blocks_made;
  offsets_.reserve(size_ + 1);
  offsets_.push_back(0);
  for (const std::uint8_t length : lengths) {
    offsets_.push_back(static_cast<std::uint16_t>(offsets_.back() + length));
  }
  last_ = address(std::max(size_, 1U) - 1);
  end_ = address(size_);
  using enum BranchKind;
  indirect_ = branch == ret || branch == ind_call || branch == ind_jump;
  target_ = branch == cond || branch == jump || branch == call ? target : end_;
  not_taken_ = branch == cond ? end_ : target_;
}

Block Block::slice(unsigned from, unsigned to) const {
  std::vector<std::uint8_t> lengths;
  for (unsigned index = from; index < to; ++index) lengths.push_back(length(index));
  return {address(from), lengths, to == size_ ? branch_ : std::nullopt, target_};
}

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
