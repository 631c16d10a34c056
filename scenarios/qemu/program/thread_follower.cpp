#include "scenarios/qemu/program/thread_follower.hpp"

namespace pmusim::program::qemu {

void ThreadFollower::arrive_otherwise(Address next, unsigned begun) {
  if (current_ == nullptr) {
    // Another signal may be delivered in place of the return.
    if (system_call_ == system_call::rt_sigreturn) {
      if (!handlers_.has(next)) return_from_handler(next);
    } else if (system_call_ && handlers_.has(next)) {
      interrupted_.emplace_back();
    }
  } else if (begun <= current_->size() + 1 && next == current_->address(begun - 1)) {
    // The instruction starts again, as after each round of `rep`, and counts when it ends.
    retire_first(begun - 1);
  } else {
    interrupted_.push_back(retire_all_but_last(begun));
  }
  if (interrupted_.size() > deepest_handlers) give_up_oldest_handler();
}

/// Gives the last instruction begun, unless that one has surely faulted: a signal from outside
/// comes only between blocks.
std::optional<Block> ThreadFollower::retire_all_but_last(unsigned begun) {
  retire_first(std::min(begun - 1, current_->size()));
  if (begun != current_->size()) return std::nullopt;
  if (current_->branch() != BranchKind::far) return current_->slice(begun - 1, begun);
  listener_.on_block(current_->slice(begun - 1, begun), current_->end());  // A trap.
  return std::nullopt;
}

void ThreadFollower::retire_first(unsigned count) {
  if (count == 0) return;
  Prefix& prefix = prefixes_[current_->serial() % prefixes_.size()];
  if (prefix.of_serial != current_->serial() || prefix.block.size() != count) {
    prefix = {current_->serial(), current_->slice(0, count)};
  }
  listener_.on_block(prefix.block, prefix.block.end());
}

void ThreadFollower::return_from_handler(Address next) {
  if (interrupted_.empty()) return;
  const std::optional<Block> last = std::move(interrupted_.back());
  interrupted_.pop_back();
  if (!last) return;
  // If it faulted, or has more rounds to run, the handler comes back to it or skips it.
  const bool retired = last->is_indirect() ? next != last->start() : last->leads_to(next);
  if (retired) listener_.on_block(*last, next);
}

/// With no return to go by, a branch is taken to have retired, and any other instruction to have
/// faulted. False if the branch's outcome had to be made up.
bool ThreadFollower::retire_blindly(const std::optional<Block>& instruction) {
  if (!instruction || !instruction->branch()) return true;
  if (instruction->branch() != BranchKind::cond && !instruction->is_indirect()) {
    listener_.on_block(*instruction, instruction->target());
    return true;
  }
  const std::uint8_t length = instruction->length(0);
  const Address end = instruction->end();
  listener_.on_block(Block(instruction->start(), {&length, 1}, BranchKind::cond, end), end);
  return false;
}

void ThreadFollower::give_up_oldest_handler() {
  if (!retire_blindly(interrupted_.front())) ++ending_.unseen_outcomes;
  interrupted_.pop_front();
}

void ThreadFollower::enter_kernel(std::int64_t system_call) {
  if (current_ != nullptr && current_->size() != 0) listener_.on_block(*current_, current_->end());
  current_ = nullptr;
  system_call_ = system_call;
}

void ThreadFollower::stop(unsigned begun) {
  if (current_ != nullptr) retire_blindly(retire_all_but_last(begun));
  current_ = nullptr;
  while (!interrupted_.empty()) give_up_oldest_handler();
}

void ThreadFollower::copy_current_block() {
  if (current_ == nullptr) return;
  copy_ = *current_;
  current_ = &copy_;
}

}  // namespace pmusim::program::qemu
