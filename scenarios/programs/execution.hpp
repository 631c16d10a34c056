// What a program did, as a live run or a trace tells it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "scenarios/programs/core/block.hpp"

namespace pmusim::program {

/// A program that cannot be run, or a trace that cannot be read: bad input.
class ProgramError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using ThreadId = std::uint32_t;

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
