#include "scenarios/cli/programs/program_run.hpp"

#include "scenarios/cli/progress_bar.hpp"
#include "scenarios/programs/run_program.hpp"
#include "scenarios/programs/trace_reader.hpp"
#include "scenarios/programs/trace_writer.hpp"

namespace pmusim::cli {
namespace {

using text::cat;

void check_usage(const Arguments& arguments) {
  if (arguments.operands.empty() != arguments.has("replay")) {
    throw UsageError(arguments.has("replay")
                         ? "give a program or --replay, but not both"
                         : "name a program after --, or a trace after --replay");
  }
}

std::shared_ptr<const model::PmuDescription> x86_cpu(const Arguments& arguments) {
  auto cpu =
      model::describe_cpu({arguments.get("cpu").value_or("skylake"), !arguments.has("no-smt")});
  if (cpu->identity.architecture == arch::Architecture::x86) return cpu;
  throw UsageError(cat("programs are x86-64, and ", cpu->name, " is not; choose an x86 CPU"));
}

std::vector<program::ListedEvent> chosen_events(const Arguments& arguments,
                                                const std::string& usual) {
  constexpr std::size_t most_events = 100;
  const auto lists = arguments.has("event") ? arguments.all("event") : std::span(&usual, 1);
  auto events = program::parse_event_lists({lists.begin(), lists.end()});
  if (events.size() > most_events) throw UsageError("at most 100 events can be measured at once");
  return events;
}

}  // namespace

std::vector<Option> with_program_options(std::vector<Option> own) {
  own.insert(own.end(),
             {{"cpu", "CPU", "the x86 CPU whose PMU measures (default skylake)", false,
               FileUse::json_input},
              no_smt_option,
              file_option("save-trace", FileUse::output, "save what the program does as a trace"),
              file_option("replay", FileUse::input, "measure a trace instead of a program"),
              vcd_option,
              vcd_window_option});
  return own;
}

int unless_refused(int (*command)(const Arguments&), const Arguments& arguments) {
  try {
    return command(arguments);
  } catch (const program::EventsRefused& refusal) {
    std::cerr << "pmusim: " << refusal.what() << '\n';
    return exit_failure;
  }
}

ProgramRun::ProgramRun(const Arguments& arguments, const std::string& usual_events,
                       const program::Sampling& sampling)
    : arguments_(arguments),
      system_(x86_cpu(arguments), {.limits = {.steps = model::longest_run}}),
      firmware_(system_, {}),
      measurement_(system_, firmware_.driver(), chosen_events(arguments, usual_events), sampling) {
  check_usage(arguments);
}

void ProgramRun::feed() {
  // The program may be using the terminal too, so a short run leaves it alone.
  ProgressLine progress(std::chrono::seconds(1));
  measurement_.hooks().on_progress = [&] {
    if (!progress.is_due()) return;
    const std::uint64_t instructions = system_.signals().total(Signal::instructions);
    progress.show(
        cat("pmusim: ", text::grouped(instructions / 1'000'000), " million instructions"));
  };
  std::optional<program::TraceWriter> saver;
  program::Listener* listener = &measurement_;
  if (const auto file = arguments_.get("save-trace"))
    listener = &saver.emplace(*file, measurement_);
  if (const auto file = arguments_.get("replay")) {
    program::replay_trace(*file, *listener);
  } else {
    program::run_program(arguments_.operands, *listener);
  }
  measurement_.hooks().on_progress = {};
}

int ProgramRun::run() {
  const model::CycleWindow window = vcd_window(arguments_);
  const auto vcd_file = arguments_.get("vcd");
  std::optional<model::VcdWriter> vcd;
  if (vcd_file) vcd.emplace(system_.device(), *vcd_file, window);
  feed();
  system_.device().settle();
  if (vcd) std::cerr << finish_vcd(*vcd, *vcd_file, window);
  const program::Ending& ending = measurement_.ending();
  for (const std::string& notice : ending.notices()) std::cerr << "pmusim: " << notice << '\n';
  for (const Warning& warning : system_.device().warnings()) {
    std::cerr << "pmusim: warning: " << warning.message << '\n';
  }
  return arguments_.has("replay") ? exit_success : ending.exit_status();
}

}  // namespace pmusim::cli
