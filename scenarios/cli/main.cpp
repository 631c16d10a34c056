#include <algorithm>
#include <csignal>
#include <iostream>

#include "model/arch/text.hpp"
#include "model/observe/output_file.hpp"
#include "scenarios/cli/boot/boot_command.hpp"
#include "scenarios/cli/command.hpp"
#include "scenarios/cli/explore/explore_command.hpp"
#include "scenarios/cli/scenario_options.hpp"

namespace pmusim::cli {
namespace {

using text::cat;

std::vector<Command> commands() {
  return {
      run_command(),  //
      step_command(), sweep_command(), explore_command(), schedule_command(), decode_command(),
      list_command(), stat_command(),  record_command(),  boot_command(),
  };
}

std::string overview() {
  std::string out =
      "Usage: pmusim COMMAND [ARGUMENTS]\n\n"
      "A cycle-accurate simulator of CPU performance-monitoring hardware.\n\nCommands:\n";
  for (const Command& command : commands()) {
    out += cat("  ", text::padded(command.name, 10),
               command.summary.substr(0, command.summary.find('\n')), '\n');
  }
  return cat(
      out,
      "\nExamples:\n"
      "  pmusim run scenarios/library/tour/03-lbr-freeze.json --vcd freeze.vcd\n"
      "  pmusim run scenarios/library -j 2 --junit results.xml\n"
      "  pmusim schedule --cpu ivybridge -e r0148,r08a3\n"
      "  pmusim list --cpu skylake\n\n"
      "`pmusim COMMAND --help` gives a command's options, and `pmusim --version` the release.\n"
      "Exit status: 0 success; 1 a check failed, or events do not fit; 2 bad input or usage.\n");
}

void on_fatal_signal(int number) {
  model::OutputFile::remove_unfinished();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void clean_up_on_signals() {
  for (const int number :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT, SIGSEGV, SIGBUS, SIGXCPU}) {
    if (std::signal(number, on_fatal_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  // A file that passes its size limit is then a write error like any other.
  std::signal(SIGXFSZ, [](int /*number*/) {});
}

int dispatch(std::vector<std::string> words) {
  if (words.size() == 2 && words.front() == "help") words = {words.back(), "--help"};
  if (words.empty()) {
    std::cerr << overview();
    return exit_bad_input;
  }
  const std::string name = words.front();
  if (name == "--version" || name == "--help" || name == "-h" || name == "help") {
    std::cout << (name == "--version" ? "pmusim " PMUSIM_VERSION "\n" : overview());
    return exit_success;
  }
  std::vector<std::string_view> names;
  for (const Command& command : commands()) {
    names.push_back(command.name);
    if (command.name != name) continue;
    try {
      const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
      if (!arguments.has("help")) return command.run(arguments);
      std::cout << help_text(command);
      return exit_success;
    } catch (const UsageError& error) {
      throw UsageError(cat(error.what(), "\nSee `pmusim ", name, " --help`."));
    }
  }
  throw UsageError(cat("unknown command ", text::quote(name), text::did_you_mean(name, names),
                       "\nSee `pmusim --help`."));
}

}  // namespace
}  // namespace pmusim::cli

int main(int argc, char** argv) {
  namespace cli = pmusim::cli;
  cli::clean_up_on_signals();
  try {
    const int status = cli::dispatch({argv + 1, argv + argc});
    if (std::cout.flush()) return status;
    std::cerr << "pmusim: cannot write to standard output\n";
  } catch (const pmusim::runner::BadInput& error) {
    std::cerr << cli::diagnostic(error);
  } catch (const std::bad_alloc&) {
    std::cerr << "pmusim: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "pmusim: " << error.what() << '\n';
  }
  return cli::exit_bad_input;
}
