// The qemu-x86_64 process that runs a program, and the memory shared with the plugin inside it.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <memory>

#include "scenarios/qemu/program/command.hpp"
#include "scenarios/qemu/program/plugin/rings.hpp"

namespace pmusim::program::qemu {

/// While it lives, a signal that asks pmusim to stop goes to the program instead, so that what ran
/// until then is still reported.
class Emulator {
 public:
  /// Throws ProgramError.
  explicit Emulator(const Command& command);
  /// Kills the program if it is still running.
  ~Emulator();
  Emulator(const Emulator&) = delete;
  Emulator& operator=(const Emulator&) = delete;

  pid_t pid() const { return pid_; }
  SharedMemory& memory() { return *memory_; }
  bool has_exited();
  /// As waitpid gives it, once it `has_exited`. Throws ProgramError if QEMU or the plugin gave up.
  int wait_status() const;

 private:
  static constexpr std::array stop_signals{SIGINT, SIGQUIT, SIGTERM, SIGHUP};

  struct Unmap {
    void operator()(SharedMemory* memory) const;
  };

  void spawn(const std::vector<std::string>& words);

  std::filesystem::path qemu_;
  std::string program_;
  std::unique_ptr<SharedMemory, Unmap> memory_;
  pid_t pid_ = 0;
  std::optional<int> wait_status_;
  std::array<struct sigaction, stop_signals.size()> old_actions_{};
};

}  // namespace pmusim::program::qemu
