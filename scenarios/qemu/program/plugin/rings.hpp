// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
// The memory that the plugin shares with pmusim. Unlike a pipe, it survives a program that closes
// every descriptor, and loses nothing when the program is killed.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace pmusim::program::qemu {

/// One word of a ring.
struct Message {
  enum class Kind : std::uint8_t {
    // In a thread's ring.
    thread_starts,   ///< Value: its id.
    block_starts,    ///< Value: the block. Small: instructions begun in the block before.
    system_call,     ///< Value: its number.
    signal_handler,  ///< Value: its address.
    child_process,
    // In the ring of code, where `small` counts the bytes that follow, padded to whole words.
    region,  ///< The next blocks lie in this line of /proc/self/maps.
    block,   ///< Value: its address. Each instruction is a length and then its bytes.
    flush,   ///< No block so far will run again.
  };

  static constexpr std::uint64_t pack(Kind kind, std::uint64_t value = 0, std::uint64_t small = 0) {
    return value << 17 | small << 3 | static_cast<std::uint64_t>(kind);
  }
  Kind kind() const { return static_cast<Kind>(word & 7); }
  unsigned small() const { return word >> 3 & 0x3fff; }
  std::uint64_t value() const { return word >> 17; }

  std::uint64_t word;
};

/// One writer and one reader. All zeros is an empty ring.
struct Ring {
  static constexpr std::uint64_t size = 1 << 16;
  /// Each side fetches so far ahead, since the words are in the cache of the other.
  static constexpr std::uint64_t lookahead = 256;

  std::uint64_t& at(std::uint64_t position) { return words[position % size]; }

  alignas(64) std::atomic<std::uint64_t> written;
  std::uint64_t writable;  ///< How far the writer may go without another look at `read`.
  std::uint64_t begun;     ///< Instructions of the thread's current block.
  bool in_use;
  alignas(64) std::atomic<std::uint64_t> read;
  alignas(64) std::array<std::uint64_t, size> words;
};

struct SharedMemory {
  static constexpr std::size_t most_threads = 1024;

  std::atomic<bool> plugin_installed;
  std::atomic<bool> too_many_threads;
  std::atomic<std::size_t> rings_used;
  Ring code;  ///< Blocks are numbered from 0, in the order in which they appear here.
  std::array<Ring, most_threads> threads;
};

namespace system_call {
inline constexpr std::int64_t mmap = 9, rt_sigaction = 13, rt_sigreturn = 15, mremap = 25,
                              execve = 59, exit = 60, execveat = 322;
}

}  // namespace pmusim::program::qemu
