#include "scenarios/cli/programs/program_run.hpp"
#include "scenarios/programs/stat_report.hpp"

namespace pmusim::cli {
namespace {

int count_events(const Arguments& arguments) {
  ProgramRun run(arguments, "cycles,instructions,branches,branch-misses");
  model::OutputFile file(arguments.required("output"));
  const int status = run.run();

  const program::Measurement& measured = run.measurement();
  const auto separator = arguments.get("field-separator");
  const std::string report =
      separator ? program::stat_fields(measured.events(), *separator == "\\t" ? "\t" : *separator)
                : program::stat_table(measured.events(), measured.process().command, run.now());
  file.write(report);
  file.commit();
  return status;
}

}  // namespace

Command stat_command() {
  return {
      "stat",
      "[OPTIONS] -- PROGRAM [ARGUMENTS]",
      "Count a real program's events on a simulated PMU, as perf stat does.\n"
      "The usual events are cycles, instructions, branches and branch-misses. Instructions and\n"
      "branches are exact; cycles and misses are a simple model's. Exits as the program does.",
      with_program_options(
          {events_option,
           {"field-separator,x", "SEP", "print a line of fields for each event"},
           file_option("output,o", FileUse::output,
                       "write the counts there instead of to standard error", "/dev/stderr")}),
      "  pmusim stat -- gzip -k big.txt\n"
      "  pmusim stat -x, -e instructions,br_inst_retired.near_taken -- ./hot\n"
      "  pmusim stat --save-trace hot.trace -- ./hot\n"
      "  pmusim stat --cpu amd-fam15h --replay hot.trace\n",
      [](const Arguments& arguments) { return unless_refused(count_events, arguments); },
      true};
}

}  // namespace pmusim::cli
