// Scenarios, the expressions in them, and the stepper's commands.
#include <sstream>

#include "scenarios/runner/report/report.hpp"
#include "scenarios/stepper/session.hpp"
#include "tests/fuzz/harness.hpp"

namespace pmusim::fuzz {

void scenario(const std::string& input) {
  if (may_reach_out(input)) return;
  try {
    const runner::Scenario compiled = runner::compile(runner::Document({"fuzz.json", input}));
    runner::Run run(compiled, short_run);
    run.execute();
    const runner::Result result = runner::result_of(run);
    const runner::StateNode state = run.state();
    std::ostringstream out;
    out << runner::verdict_text(result) << runner::summary_text(run) << runner::junit_case(result);
    runner::write_json(out, result, &state, {});
  } catch (const runner::BadInput&) {
    return;
  }
}

void expression(const std::string& input) {
  using Meaning = std::variant<std::uint64_t, runner::VariableId>;
  const auto resolve = [](std::string_view name) {
    return name.starts_with('v') ? Meaning(runner::VariableId{}) : Meaning(name.size() - 1);
  };
  try {
    runner::Expression(input, resolve).evaluate([](runner::VariableId) { return ~0ULL; });
  } catch (const runner::BadNumber&) {
    return;
  }
}

void stepper(const std::string& input) {
  static const runner::Scenario sampling = runner::compile(runner::Document({"fuzz.json", R"({
    "cpu": "haswell", "timing": "ideal", "params": {"n": 3}, "steps": [
      {"open": "c", "event": "cycles", "period": 20, "branches": ["any"]}, {"enable": "c"},
      {"repeat": "n", "steps": [{"run": 9}, {"branch": "call", "to": 4096}]},
      {"read": "IA32_PMC0", "as": "x"}, {"expect": {"pmis": 0}}]})"}));
  stepper::debug(sampling, short_run, {{"commands", input}});
}

}  // namespace pmusim::fuzz
