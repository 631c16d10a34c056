#include "model/api/source_line.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "model/arch/text.hpp"

namespace pmusim::api {
namespace {

/// What addr2line prints, or nothing if it cannot be run.
std::string ask_addr2line(std::string file, std::string offset) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string program = "addr2line", options = "-ie";
  const std::array<char*, 5> words{program.data(), options.data(), file.data(), offset.data()};
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string answer;
  for (char letter = 0; read(ends[0], &letter, 1) == 1;) answer += letter;
  close(ends[0]);
  if (error == 0) waitpid(child, nullptr, 0);
  return answer;
}

/// Empty if the call is in one of the system's headers, as is one that std::atomic makes.
std::string place_of_call(const void* return_address) {
  Dl_info symbol{};
  link_map* module = nullptr;
  if (dladdr1(return_address, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0)
    return "";
  const std::filesystem::path file =
      *module->l_name != '\0' ? module->l_name : std::filesystem::read_symlink("/proc/self/exe");
  const std::string offset =
      text::hex(reinterpret_cast<std::uintptr_t>(return_address) - 1 - module->l_addr);
  // A line for the call, and one for each function that it was inlined into.
  std::istringstream answer(ask_addr2line(file, offset));
  bool is_known = false;
  for (std::string line; std::getline(answer, line) && line.find('?') == std::string::npos;) {
    is_known = true;
    if (line.starts_with("/usr/include/") || line.find("/include/c++/") != std::string::npos)
      continue;
    return std::filesystem::path(line.substr(0, line.find(" (discriminator"))).filename();
  }
  return is_known ? "" : text::cat(file.filename().string(), '+', offset);
}

}  // namespace

std::string source_line(const void* return_address) {
  std::array<void*, 128> stack{};
  auto* const end = stack.begin() + backtrace(stack.data(), stack.size());
  for (auto* frame = std::find(stack.begin(), end, return_address); frame != end; ++frame) {
    if (std::string place = place_of_call(*frame); !place.empty()) return place;
  }
  return place_of_call(return_address);
}

}  // namespace pmusim::api
