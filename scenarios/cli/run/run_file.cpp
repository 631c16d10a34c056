#include "scenarios/cli/run/run_file.hpp"

#include <filesystem>
#include <iostream>

#include "model/arch/text.hpp"
#include "model/observe/timeline.hpp"

namespace pmusim::cli {
namespace {

namespace fs = std::filesystem;
using runner::Result;
using runner::Verdict;

FileReport report(const Result& result, const RunPlan& plan,
                  const runner::StateNode* state = nullptr,
                  const std::vector<std::string>* timeline = nullptr) {
  return {
      result.verdict,
      plan.json ? runner::json_text(result, state, timeline) + '\n' : runner::verdict_text(result),
      "", plan.junit ? runner::junit_case(result) : ""};
}

/// Runs are repeatable, so only one that has failed need pay for a waveform.
std::string replay_with_vcd(const runner::Run& failed, const RunPlan& plan) {
  const std::string path =
      failure_vcd_path(*plan.failure_vcd_folder, failed.scenario().source->file());
  std::error_code ignored;  // Opening the waveform reports it.
  fs::create_directories(fs::path(path).parent_path(), ignored);
  const model::CycleWindow window = window_around(failed.failures().front().cycle);
  runner::Run run(failed.scenario(), plan.options);
  model::VcdWriter writer(run.system().device(), path, window);
  run.execute();
  return finish_vcd(writer, path, window);
}

FileReport run_scenario(const runner::Scenario& scenario, const RunPlan& plan) {
  if (scenario.is_long && plan.options.engine == model::Engine::step) {
    return report({scenario.source->file(), scenario.name, Verdict::skipped}, plan);
  }
  runner::Run run(scenario, plan.options);
  std::optional<model::VcdWriter> writer;
  if (plan.vcd) writer.emplace(run.system().device(), *plan.vcd, plan.window);
  std::vector<std::string> lines;
  std::string before;
  std::optional<model::Timeline> timeline;
  if (plan.timeline) {
    timeline.emplace(run.system().device(), [&](std::string_view line) {
      if (plan.json) {
        lines.emplace_back(line.substr(0, line.size() - 1));
      } else if (plan.in_this_process) {
        std::cout << line;
      } else {
        before += line;
      }
    });
  }
  run.execute();

  const runner::StateNode state = run.state();
  FileReport file = report(runner::result_of(run), plan, &state, plan.timeline ? &lines : nullptr);
  file.output.insert(0, before);
  if (plan.summary) file.output += runner::summary_text(run);
  std::string& notes = plan.json ? file.diagnostics : file.output;
  if (plan.json && run.passed() && run.checks_made() == 0) {
    notes += text::cat(runner::Location{scenario.source->file()}.text(), ": ",
                       runner::checked_nothing, '\n');
  }
  if (writer) notes += finish_vcd(*writer, *plan.vcd, plan.window);
  if (plan.failure_vcd_folder && !run.passed()) notes += replay_with_vcd(run, plan);
  return file;
}

}  // namespace

fs::path failure_vcd_path(const fs::path& folder, const fs::path& scenario) {
  fs::path path = folder;
  for (const fs::path& part : scenario.lexically_normal().relative_path())
    path /= part == ".." ? "_" : part;
  return path.extension() == ".json" ? path.replace_extension(".vcd") : path += ".vcd";
}

FileReport report_bad_input(const runner::BadInput& error, const RunPlan& plan) {
  const std::string& file = error.where().file;
  FileReport bad = report(
      {file, fs::path(file).stem(), Verdict::bad_input, {{error.where(), 0, error.what()}}}, plan);
  bad.diagnostics = diagnostic(error);
  if (plan.summary) bad.output.clear();
  return bad;
}

FileReport run_file(const std::string& file, const RunPlan& plan) {
  try {
    const runner::Scenario scenario = [&] {
      const runner::Document document(runner::Source::read(file));
      plan.files->reads(document);  // A pipe could not be looked at beforehand.
      return runner::compile(document, plan.overrides);
    }();
    return run_scenario(scenario, plan);
  } catch (const runner::BadInput& error) {
    return report_bad_input(error, plan);
  } catch (const model::OutputError& error) {
    return report_bad_input({{file}, error.what()}, plan);
  } catch (const std::bad_alloc&) {
    return report_bad_input({{file}, "out of memory; shorten the scenario, or keep fewer samples"},
                            plan);
  }
}

}  // namespace pmusim::cli
