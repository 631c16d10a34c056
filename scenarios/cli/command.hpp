// What a command is, and what it is given.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/cli/command_files.hpp"

namespace pmusim::cli {

inline constexpr int exit_success = 0, exit_failure = 1, exit_bad_input = 2;

/// The command line is wrong. Its message says how to mend it.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a command does with the file that an option names.
enum class FileUse : std::uint8_t {
  none,
  input,
  json_input,  ///< A CPU or an event list: perhaps a file, and one that may name others.
  output,
  waveform,  ///< An output with a save file beside it.
};

struct Option {
  std::string_view name;   ///< "jobs", or "jobs,j" with a short form.
  std::string_view value;  ///< "N"; empty for a flag.
  std::string_view help;
  bool repeatable = false;  ///< Such a flag has an empty value for each time that it is given.
  FileUse file = FileUse::none;
  std::string_view usual{};  ///< The value if the option is not given.
};

constexpr Option file_option(std::string_view name, FileUse use, std::string_view help,
                             std::string_view usual = {}) {
  return {name, "FILE", help, false, use, usual};
}

/// Options go by their long names. Members throw UsageError.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  /// It holds what the options name, and the program to run. A command adds any other file.
  std::shared_ptr<CommandFiles> files = std::make_shared<CommandFiles>();

  bool has(std::string_view name) const { return options.contains(name); }
  std::span<const std::string> all(std::string_view name) const;
  std::optional<std::string> get(std::string_view name) const;
  std::string required(std::string_view name) const;
  std::optional<std::uint64_t> number(
      std::string_view name, std::uint64_t least = 0,
      std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const;
};

struct Command {
  std::string_view name;
  std::string_view synopsis;  ///< What follows the name.
  std::string_view summary;
  std::vector<Option> options;
  std::string_view examples;
  int (*run)(const Arguments&);
  /// All from the first operand on belongs to another program, options too.
  bool takes_program = false;
  /// A further line for the error about an option that it does not know.
  std::string (*advise_on_unknown)(std::string_view name,
                                   const std::vector<std::string>& words) = nullptr;
};

/// Also refuses files that clash.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);
std::string help_text(const Command& command);

/// A number in any spelling that a scenario allows. `what` names it in the UsageError.
std::uint64_t parse_number(std::string_view written, std::string_view what);

Command run_command();
Command step_command();
Command sweep_command();
Command schedule_command();
Command decode_command();
Command list_command();
Command stat_command();
Command record_command();

}  // namespace pmusim::cli
