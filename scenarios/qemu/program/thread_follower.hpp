// From the blocks that one thread begins to the instructions that it retires.
#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "scenarios/programs/execution.hpp"
#include "scenarios/qemu/program/plugin/rings.hpp"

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

  /// Takes some messages, and gives their number. `find` gives the block that one starts, or null
  /// to stop there. A block must stay in place until `copy_current_block`.
  template <class Find>
  std::size_t follow(std::span<const std::uint64_t> messages, Find find);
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

template <class Find>
std::size_t ThreadFollower::follow(std::span<const std::uint64_t> messages, Find find) {
  std::array<RetiredBlock, 256> retired;
  std::size_t count = 0;
  std::size_t taken = 0;
  const Block* current = current_;
  for (; taken < std::min(messages.size(), retired.size()); ++taken) {
    __builtin_prefetch(messages.data() + taken + Ring::lookahead);
    const Message message{messages[taken]};
    const Block* const next = find(message);
    if (next == nullptr) break;
    const Address start = next->start();
    if (current != nullptr && message.small() == current->size() &&
        (current->is_indirect() ? !handlers_.has(start) : current->leads_to(start))) {
      retired[count++] = {current, start};
    } else {
      listener_.on_blocks({retired.data(), std::exchange(count, 0)});
      current_ = current;
      arrive_otherwise(start, message.small());
    }
    current = next;
  }
  listener_.on_blocks({retired.data(), count});
  current_ = current;
  return taken;
}

}  // namespace pmusim::program::qemu
