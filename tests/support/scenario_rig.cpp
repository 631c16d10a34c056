#include "tests/support/scenario_rig.hpp"

#include "model/arch/text.hpp"

namespace pmusim::test {

runner::Scenario compile_text(const std::string& text,
                              const std::vector<runner::Override>& overrides) {
  return runner::compile(runner::Document({"test.json", text}), overrides);
}

std::string Played::failures() const {
  std::string out;
  for (const runner::Failure& failure : result.failures)
    out += runner::failure_text(failure) + '\n';
  return out;
}

Played play(const std::string& text, const runner::RunOptions& options) {
  const runner::Scenario scenario = compile_text(text);
  runner::Run run(scenario, options);
  run.execute();
  return {runner::result_of(run), runner::json_text(run.state())};
}

std::string complaint(const std::string& text, const std::vector<runner::Override>& overrides) {
  try {
    compile_text(text, overrides);
  } catch (const runner::BadInput& error) {
    return text::cat(error.where().line, ':', error.where().column, ": ", error.what());
  }
  return "accepted";
}

}  // namespace pmusim::test
