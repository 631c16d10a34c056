// What a program did, as a live run or a trace tells it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "pmusim/types.hpp"

namespace pmusim::program {

/// A program that cannot be run, or a trace that cannot be read: bad input.
class ProgramError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using ThreadId = std::uint32_t;

/// Instructions in a straight line, of which only the last may be a branch. A `far` branch enters
/// the kernel.
class Block {
 public:
  static constexpr std::size_t most_instructions = 512;

  Block() = default;
  Block(Address start, std::span<const std::uint8_t> lengths, std::optional<BranchKind> branch = {},
        Address target = 0);

  /// Shared only by copies, and 0 for none.
  std::uint64_t serial() const { return serial_; }
  unsigned size() const { return size_; }
  Address start() const { return start_; }
  Address end() const { return end_; }
  /// The address of the last instruction.
  Address last() const { return last_; }
  /// Of an instruction; `size()` gives the end.
  Address address(unsigned index) const { return start_ + offsets_[index]; }
  std::uint8_t length(unsigned index) const {
    return static_cast<std::uint8_t>(offsets_[index + 1] - offsets_[index]);
  }
  std::optional<BranchKind> branch() const { return branch_; }
  /// Of a direct branch; otherwise the end.
  Address target() const { return target_; }
  bool is_indirect() const { return indirect_; }
  /// Whether `next` is a successor that the code itself names.
  bool leads_to(Address next) const { return std::min(next ^ target_, next ^ not_taken_) == 0; }

  /// Instructions `from` up to, but without, `to`.
  Block slice(unsigned from, unsigned to) const;

 private:
  Address start_ = 0, last_ = 0, end_ = 0, target_ = 0, not_taken_ = 0;
  unsigned size_ = 0;
  std::optional<BranchKind> branch_;
  bool indirect_ = false;
  std::vector<std::uint16_t> offsets_;
  std::uint64_t serial_ = 0;
};

/// A block, which is not empty, has retired and leads to `next`. If the following block starts
/// elsewhere, the kernel has stepped in.
struct RetiredBlock {
  const Block* block;
  Address next;
};

/// An executable part of a file, or of anonymous memory.
struct Mapping {
  Address start = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  std::string path;
  std::string build_id;  ///< As bytes; empty if there is none.

  bool operator==(const Mapping&) const = default;
};

struct Process {
  ThreadId id = 0;
  std::string name;  ///< As the kernel would call it.
  std::string command;
};

struct Ending {
  unsigned status = 0;
  unsigned signal = 0;  ///< That killed it, or 0.
  std::uint64_t children = 0;
  bool replaced = false;  ///< By execve.
  /// Branches that a signal interrupted, and whose handler never returned to show where they went.
  std::uint64_t unseen_outcomes = 0;

  /// As a shell reports it.
  int exit_status() const { return static_cast<int>(signal != 0 ? 128 + signal : status); }
  /// Sentences on whatever a count leaves out.
  std::vector<std::string> notices() const;
};

/// Hears `on_start`, `on_thread`, and then the rest in the order of one core.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_start(const Process& /*process*/) {}
  virtual void on_mapping(const Mapping& /*mapping*/) {}
  /// From now on this thread runs.
  virtual void on_thread(ThreadId /*thread*/) {}
  virtual void on_thread_exit() {}
  virtual void on_blocks(std::span<const RetiredBlock> /*blocks*/) {}
  virtual void on_end(const Ending& /*ending*/) {}

  void on_block(const Block& block, Address next) {
    const RetiredBlock retired{&block, next};
    on_blocks({&retired, 1});
  }
};

}  // namespace pmusim::program
