// What `stat` and `record` share: the machine, the program or trace, and the options for them.
#pragma once

#include "scenarios/cli/scenario_options.hpp"
#include "scenarios/programs/measurement.hpp"

namespace pmusim::cli {

inline constexpr Option events_option{"event,e", "SPEC,...",
                                      "events in perf's syntax; {a,b} is a group", true};

/// `own`, then those that choose the CPU, traces and a waveform.
std::vector<Option> with_program_options(std::vector<Option> own);

/// `command`'s status, or 1 if the driver refuses its events.
int unless_refused(int (*command)(const Arguments&), const Arguments& arguments);

class ProgramRun {
 public:
  ProgramRun(const Arguments& arguments, const std::string& usual_events,
             const program::Sampling& sampling = {});

  program::Measurement& measurement() { return measurement_; }
  Cycle now() const { return system_.core().now(); }

  /// Runs the program or the trace, and says what was not followed. Gives the status to exit with.
  int run();

 private:
  void feed();

  const Arguments& arguments_;
  model::System system_;
  runner::Firmware firmware_;
  program::Measurement measurement_;
};

}  // namespace pmusim::cli
