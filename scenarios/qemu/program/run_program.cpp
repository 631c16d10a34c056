// Reads the plugin's rings, and gives the program's threads turns on one core.
#include "scenarios/programs/run_program.hpp"

#include <sys/wait.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "scenarios/qemu/decoder/decoder.hpp"
#include "scenarios/qemu/program/address_space.hpp"
#include "scenarios/qemu/program/emulator.hpp"
#include "scenarios/qemu/program/thread_follower.hpp"

namespace pmusim::program {
namespace qemu {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;

constexpr std::uint64_t blocks_in_a_turn = 200'000;
constexpr auto nap = 100us;
constexpr auto longest_nap = 5ms;
/// A thread that is silent for so many naps may be waiting, inside QEMU, for one whose ring is
/// full.
constexpr unsigned naps_of_patience = 20;

class RingReader {
 public:
  RingReader(Emulator& emulator, Listener& listener)
      : emulator_(emulator), memory_(emulator.memory()), listener_(listener) {}

  Ending read_to_the_end();

 private:
  struct Thread {
    ThreadId id;
    ThreadFollower follower;
  };

  bool give_everyone_a_turn();
  bool take_turn(std::size_t index);
  void read_thread(std::size_t index, std::uint64_t count);
  void take(Message message, std::size_t index);
  void run(const Thread& thread);
  void end_thread(std::size_t index);
  bool read_code();
  void read_code_up_to(std::uint64_t block);

  Emulator& emulator_;
  SharedMemory& memory_;
  Listener& listener_;
  Ending ending_;
  AddressSpace address_space_;
  SignalHandlers handlers_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::uint64_t blocks_flushed_ = 0;
  std::vector<std::unique_ptr<Thread>> threads_{SharedMemory::most_threads};  ///< By ring.
  std::optional<ThreadId> running_;
};

Ending RingReader::read_to_the_end() {
  auto idle_nap = nap;
  for (bool was_over = false;;) {
    if (give_everyone_a_turn()) {
      idle_nap = nap;
    } else if (was_over) {
      break;
    } else if (emulator_.has_exited()) {
      was_over = true;
    } else {
      std::this_thread::sleep_for(idle_nap);
      if (idle_nap < longest_nap) idle_nap += nap;
    }
  }
  for (std::size_t index = 0; index < threads_.size(); ++index) end_thread(index);
  const int status = emulator_.wait_status();
  if (WIFSIGNALED(status)) {
    ending_.signal = WTERMSIG(status);
  } else {
    ending_.status = WEXITSTATUS(status);
  }
  return ending_;
}

bool RingReader::give_everyone_a_turn() {
  bool anyone_ran = false;
  for (std::size_t index = 0; index < memory_.rings_used; ++index) anyone_ran |= take_turn(index);
  return anyone_ran;
}

/// A turn ends when it is used up, or when the thread waits in a system call.
bool RingReader::take_turn(std::size_t index) {
  const Ring& ring = memory_.threads[index];
  std::uint64_t left = blocks_in_a_turn;
  for (unsigned naps = 0; left > 0;) {
    const std::uint64_t count = std::min({ring.written - ring.read, left, Ring::size / 8});
    if (count != 0) {
      read_thread(index, count);
      left -= count;
      naps = 0;
    } else if (left == blocks_in_a_turn || !threads_[index] ||
               threads_[index]->follower.system_call() || ++naps > naps_of_patience) {
      break;
    } else {
      std::this_thread::sleep_for(nap);
    }
  }
  return left != blocks_in_a_turn;
}

void RingReader::read_thread(std::size_t index, std::uint64_t count) {
  Ring& ring = memory_.threads[index];
  if (threads_[index]) run(*threads_[index]);
  const std::uint64_t end = ring.read + count;
  for (std::uint64_t position = ring.read; position < end;) {
    const Message message{ring.at(position)};
    if (message.kind() != Kind::block_starts) {
      take(message, index);
      ++position;
      continue;
    }
    read_code_up_to(message.value());
    const auto find = [blocks = std::span(blocks_), first = blocks_flushed_](Message each) {
      const bool known = each.kind() == Kind::block_starts && each.value() - first < blocks.size();
      return known ? blocks[each.value() - first].get() : nullptr;
    };
    const std::size_t unbroken = std::min(end - position, Ring::size - position % Ring::size);
    position += threads_[index]->follower.follow({&ring.at(position), unbroken}, find);
  }
  ring.read = end;
}

void RingReader::take(Message message, std::size_t index) {
  std::unique_ptr<Thread>& thread = threads_[index];
  if (message.kind() == Kind::thread_starts) {
    end_thread(index);
    thread = std::make_unique<Thread>(
        Thread{static_cast<ThreadId>(message.value()), {listener_, handlers_, ending_}});
    run(*thread);
  } else if (message.kind() == Kind::system_call) {
    thread->follower.enter_kernel(static_cast<std::int64_t>(message.value()));
  } else if (message.kind() == Kind::signal_handler) {
    handlers_.add(message.value());
  } else {
    ++ending_.children;
  }
}

void RingReader::run(const Thread& thread) {
  if (running_ != thread.id) listener_.on_thread(thread.id);
  running_ = thread.id;
}

void RingReader::end_thread(std::size_t index) {
  const std::unique_ptr<Thread> thread = std::move(threads_[index]);
  if (!thread) return;
  const auto last_call = thread->follower.system_call();
  // NOLINTNEXTLINE(misc-redundant-expression): it cannot tell the two constants apart.
  ending_.replaced |= last_call == system_call::execve || last_call == system_call::execveat;
  run(*thread);
  thread->follower.stop(static_cast<unsigned>(memory_.threads[index].begun));
  listener_.on_thread_exit();
  running_.reset();
}

/// Code is read no sooner than it is needed, so that a mapping is told of when it takes effect.
void RingReader::read_code_up_to(std::uint64_t block) {
  while (block - blocks_flushed_ >= blocks_.size()) {
    if (!read_code()) throw ProgramError("the program has overwritten QEMU's own memory");
  }
}

bool RingReader::read_code() {
  Ring& ring = memory_.code;
  std::uint64_t position = ring.read;
  if (position == ring.written) return false;
  const Message message{ring.at(position++)};
  std::string bytes;
  while (bytes.size() < message.small()) {
    bytes.append(reinterpret_cast<const char*>(&ring.at(position++)), sizeof(std::uint64_t));
  }
  bytes.resize(message.small());
  ring.read = position;

  if (message.kind() == Kind::region) {
    address_space_.enter_region(bytes);
  } else if (message.kind() == Kind::block) {
    if (const auto found = address_space_.discover(message.value())) listener_.on_mapping(*found);
    blocks_.push_back(std::make_unique<Block>(decode_block(message.value(), bytes)));
  } else {
    for (const auto& thread : threads_) {
      if (thread) thread->follower.copy_current_block();
    }
    blocks_flushed_ += blocks_.size();
    blocks_.clear();
  }
  return true;
}

}  // namespace
}  // namespace qemu

void run_program(const std::vector<std::string>& words, Listener& listener) {
  constexpr std::size_t longest_name = 15;
  qemu::Emulator emulator(qemu::resolve_command(words));
  Process process{
      .id = static_cast<ThreadId>(emulator.pid()),
      .name = std::filesystem::path(words[0]).filename().string().substr(0, longest_name),
      .command = words[0]};
  for (std::size_t index = 1; index < words.size(); ++index) process.command += ' ' + words[index];
  listener.on_start(process);
  listener.on_end(qemu::RingReader(emulator, listener).read_to_the_end());
}

}  // namespace pmusim::program
