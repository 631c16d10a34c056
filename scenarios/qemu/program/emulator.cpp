#include "scenarios/qemu/program/emulator.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "model/arch/text.hpp"
#include "scenarios/programs/execution.hpp"

namespace pmusim::program::qemu {
namespace {

namespace fs = std::filesystem;
using text::cat;

std::atomic<pid_t> running_program;

void forward_signal(int signal, siginfo_t* info, void* /*context*/) {
  // What the terminal sends has reached the program already.
  const pid_t program = running_program;
  if (info->si_code != SI_KERNEL && program > 0) kill(program, signal);
}

[[noreturn]] void fail(std::string_view what) {
  throw ProgramError(cat("cannot ", what, ": ", std::strerror(errno)));
}

fs::path find_qemu() {
  if (const auto found = find_on_path("qemu-x86_64")) return *found;
  throw ProgramError("running a program needs qemu-x86_64 on PATH; install the package qemu-user");
}

/// As a value in one of QEMU's options.
std::string find_plugin() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path installed =
      (folder / PMUSIM_PLUGIN_FROM_BINDIR / PMUSIM_PLUGIN).lexically_normal();
  const fs::path built = folder / PMUSIM_PLUGIN;
  if (!fs::exists(built) && !fs::exists(installed)) {
    throw ProgramError(cat("pmusim's plugin for QEMU is missing from ",
                           text::quote(installed.string()), "; install pmusim again"));
  }
  std::string escaped;
  for (const char c : (fs::exists(built) ? built : installed).native()) {
    escaped.append(c == ',' ? 2 : 1, c);
  }
  return escaped;
}

}  // namespace

void Emulator::Unmap::operator()(SharedMemory* memory) const { munmap(memory, sizeof *memory); }

Emulator::Emulator(const Command& command) : qemu_(find_qemu()), program_(command.executable) {
  const std::string plugin = find_plugin();
  const int descriptor = memfd_create("pmusim", 0);
  if (descriptor < 0 || ftruncate(descriptor, sizeof(SharedMemory)) != 0)
    fail("make shared memory");
  void* const memory =
      mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) fail("map shared memory");
  memory_.reset(static_cast<SharedMemory*>(memory));

  // The C library picks its routines by CPUID, so counts repeat only if that is pinned.
  std::vector<std::string> words{qemu_,
                                 "-seed",
                                 "1",
                                 "-cpu",
                                 "Nehalem",
                                 "-plugin",
                                 cat("file=", plugin, ",fd=", descriptor),
                                 "-0",
                                 command.arguments[0],
                                 "--",
                                 program_};
  words.insert(words.end(), command.arguments.begin() + 1, command.arguments.end());
  spawn(words);
  close(descriptor);
}

void Emulator::spawn(const std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  // If SIGCHLD is ignored, the exit status is thrown away.
  const auto on_child = signal(SIGCHLD, SIG_DFL);
  pid_ = fork();
  if (pid_ < 0) fail("start a process");
  if (pid_ == 0) {
    signal(SIGCHLD, on_child);
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // Otherwise it would wait for ever at a full ring.
    execv(argv[0], argv.data());
    _exit(127);
  }
  running_program = pid_;
  struct sigaction forward {};
  forward.sa_sigaction = forward_signal;
  forward.sa_flags = SA_SIGINFO | SA_RESTART;
  for (std::size_t index = 0; index < stop_signals.size(); ++index) {
    sigaction(stop_signals[index], &forward, &old_actions_[index]);
  }
}

Emulator::~Emulator() {
  running_program = 0;
  if (!wait_status_) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (std::size_t index = 0; index < stop_signals.size(); ++index) {
    sigaction(stop_signals[index], &old_actions_[index], nullptr);
  }
}

bool Emulator::has_exited() {
  int status = 0;
  if (!wait_status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    running_program = 0;
    wait_status_ = status;
  }
  return wait_status_.has_value();
}

int Emulator::wait_status() const {
  const int status = wait_status_.value_or(0);
  if (memory_->too_many_threads) {
    throw ProgramError(cat("the program was stopped: pmusim follows at most ",
                           text::grouped(SharedMemory::most_threads), " threads at a time"));
  }
  if (memory_->rings_used != 0) return status;
  if (!memory_->plugin_installed && !WIFSIGNALED(status)) {
    throw ProgramError(cat(text::quote(qemu_.string()),
                           " did not load pmusim's plugin, which needs version 1 of QEMU's plugin "
                           "interface; install Debian 12's package qemu-user (QEMU 7.2)"));
  }
  throw ProgramError(cat("QEMU stopped before the first instruction of ", text::quote(program_),
                         "; check that it runs by itself"));
}

}  // namespace pmusim::program::qemu
