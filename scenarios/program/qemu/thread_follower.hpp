// From the blocks that one thread begins to the instructions that it retires.
#pragma once

#include <algorithm>
#include <deque>

#include "scenarios/program/execution.hpp"

namespace pmusim::program::qemu {

/// Addresses that the program has named as signal handlers.
class SignalHandlers {
 public:
  void add(Address address) {
    if (!has(address)) addresses_.push_back(address);
  }
  bool has(Address address) const {
    return std::find(addresses_.begin(), addresses_.end(), address) != addresses_.end();
  }

 private:
  std::vector<Address> addresses_;
};

/// A block's fate shows only when the next begins: QEMU tells of neither branches nor signals.
class ThreadFollower {
 public:
  ThreadFollower(Listener& listener, const SignalHandlers& handlers, Ending& ending)
      : listener_(listener), handlers_(handlers), ending_(ending) {}

  /// `next` begins, and `begun` instructions of the block before had. `next` must stay in place
  /// until the following call, or `copy_current_block`.
  void begin(const Block& next, unsigned begun) {
    const Address start = next.start();
    if (current_ != nullptr && begun == current_->size() &&
        (current_->is_indirect() ? !handlers_.has(start) : current_->leads_to(start))) {
      listener_.on_block(*current_, start);
    } else {
      arrive_otherwise(start, begun);
    }
    current_ = &next;
  }
  void enter_kernel(std::int64_t system_call);
  /// The thread is gone, having begun so many instructions of its current block.
  void stop(unsigned begun);
  void copy_current_block();

  std::optional<std::int64_t> system_call() const {
    return current_ == nullptr ? system_call_ : std::nullopt;
  }

 private:
  static constexpr std::size_t deepest_handlers = 64;

  void arrive_otherwise(Address next, unsigned begun);
  void return_from_handler(Address next);
  std::optional<Block> retire_all_but_last(unsigned begun);
  void retire_first(unsigned count);
  bool retire_blindly(const std::optional<Block>& instruction);
  void give_up_oldest_handler();

  Listener& listener_;
  const SignalHandlers& handlers_;
  Ending& ending_;
  const Block* current_ = nullptr;
  Block copy_;
  std::optional<std::int64_t> system_call_;
  /// For each handler that has yet to return, the instruction whose fate its return will show.
  std::deque<std::optional<Block>> interrupted_;

  struct Prefix {
    std::uint64_t of_serial = 0;
    Block block;
  };
  /// Every `rep` instruction cuts its block, so the pieces are worth keeping.
  std::vector<Prefix> prefixes_{64};
};

}  // namespace pmusim::program::qemu
