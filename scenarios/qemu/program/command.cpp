#include "scenarios/qemu/program/command.hpp"

#include <elf.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "model/arch/text.hpp"
#include "scenarios/programs/execution.hpp"
#include "scenarios/qemu/program/elf_file.hpp"

namespace pmusim::program::qemu {
namespace {

namespace fs = std::filesystem;

// Linux's limits.
constexpr unsigned most_interpreters = 5;
constexpr std::size_t longest_first_line = 256;

[[noreturn]] void refuse(const std::string& name, std::string_view why) {
  throw ProgramError(text::cat("cannot run ", text::quote(name), ": ", why));
}

/// Why it cannot be run, or nothing.
std::optional<std::string> obstacle(const fs::path& file) {
  if (access(file.c_str(), R_OK | X_OK) != 0) {
    return errno == EACCES ? "permission denied; it must be readable and executable (chmod +rx)"
                           : std::strerror(errno);
  }
  if (!fs::is_regular_file(file)) return "it is not a file";
  return std::nullopt;
}

fs::path locate(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  if (const auto found = find_on_path(name)) return *found;
  refuse(name, text::cat("it is not on PATH",
                         obstacle(name) ? "" : text::cat("; write ./", text::printable(name))));
}

std::string trimmed(const std::string& words) {
  const std::size_t first = words.find_first_not_of(" \t");
  if (first == std::string::npos) return "";
  return words.substr(first, words.find_last_not_of(" \t") + 1 - first);
}

/// The words that go before a script's path.
std::vector<std::string> interpreter_of(const fs::path& script) {
  std::string head(longest_first_line, '\0');
  std::ifstream file(script, std::ios::binary);
  head.resize(static_cast<std::size_t>(file.read(head.data(), longest_first_line).gcount()));
  head = head.substr(0, head.find('\n'));
  if (head.starts_with(ELFMAG) || head.find('\0') != std::string::npos) {
    refuse(script, "it is neither an x86-64 Linux program nor a script");
  }
  if (!head.starts_with("#!")) return {"/bin/sh"};
  if (head.ends_with('\r')) refuse(script, "its #! line ends in CR LF; convert it with dos2unix");

  const std::string line = trimmed(head.substr(2));
  const std::string interpreter = line.substr(0, line.find_first_of(" \t"));
  const std::string argument = trimmed(line.substr(interpreter.size()));
  if (interpreter.empty()) return {"/bin/sh"};
  if (const auto why = obstacle(interpreter)) {
    refuse(script, text::cat("its interpreter, ", text::quote(interpreter), ": ", *why));
  }
  if (argument.empty()) return {interpreter};
  // env would only execve the real interpreter, which would then run unmeasured.
  const bool plain_name = argument[0] != '-' && argument.find_first_of(" \t=") == std::string::npos;
  if (fs::path(interpreter).filename() == "env" && plain_name) return {argument};
  return {interpreter, argument};
}

}  // namespace

std::optional<fs::path> find_on_path(const std::string& name) {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(text::cat(path != nullptr ? path : "/bin:/usr/bin", ':'));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path file = fs::path(folder.empty() ? "." : folder) / name;
    if (!obstacle(file)) return file;
  }
  return std::nullopt;
}

Command resolve_command(std::vector<std::string> words) {
  const std::string name = words.at(0);
  for (unsigned depth = 0; depth <= most_interpreters; ++depth) {
    const fs::path file = locate(words[0]);
    if (const auto why = obstacle(file)) refuse(file, *why);
    if (read_elf(file)) return {file, std::move(words)};
    const std::vector<std::string> interpreter = interpreter_of(file);
    words[0] = file;
    words.insert(words.begin(), interpreter.begin(), interpreter.end());
  }
  refuse(name, "its #! lines lead through too many scripts");
}

}  // namespace pmusim::program::qemu
