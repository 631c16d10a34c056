// Runs one scenario file, and says all that `pmusim run` has to say of it.
#pragma once

#include <optional>
#include <string>

#include "scenarios/cli/scenario_options.hpp"
#include "scenarios/cli/worker_pool.hpp"
#include "scenarios/runner/report/report.hpp"

namespace pmusim::cli {

struct RunPlan {
  std::shared_ptr<CommandFiles> files;
  runner::RunOptions options;
  std::vector<runner::Override> overrides;
  bool json = false;
  bool timeline = false;
  bool summary = false;
  bool junit = false;
  std::optional<std::string> vcd{};
  model::CycleWindow window{};
  model::VcdDialect dialect{};
  std::optional<std::string> failure_vcd_folder{};
};

struct FileReport {
  runner::Verdict verdict = runner::Verdict::passed;
  std::string diagnostics{};
  std::string junit{};

  Message to_message() const {
    return {std::string(1, static_cast<char>(verdict)), diagnostics, junit};
  }
  static FileReport from_message(const Message& parts) {
    return {static_cast<runner::Verdict>(parts.at(0).at(0)), parts.at(1), parts.at(2)};
  }
};

/// Mirrors the scenario's path inside `folder`, so that no two scenarios share a waveform.
std::filesystem::path failure_vcd_path(const std::filesystem::path& folder,
                                       const std::filesystem::path& scenario);

/// These two print the results, and return the rest.
FileReport run_file(const std::string& file, const RunPlan& plan);
FileReport report_bad_input(const runner::BadInput& error, const RunPlan& plan);

}  // namespace pmusim::cli
