#include "measure.hpp"

#include <optional>

#include "model/arch/text.hpp"

namespace pmusim::bench {
namespace {

bool failed = false;
std::map<std::string, std::pair<std::string, Outcome>> expected;

std::optional<std::string> check(const Workload& workload, const std::string& model,
                                 const Outcome& outcome) {
  if (outcome.pmis != workload.pmis) {
    return text::cat("took ", outcome.pmis, " PMIs, not ", workload.pmis);
  }
  expect(workload.name, model, outcome);
  const auto& [other, first] = expected.at(workload.name);
  for (const auto& [number, value] : first.registers) {
    if (outcome.registers.at(number) == value) continue;
    return text::cat("register ", text::hex(number), " is ",
                     text::hex(outcome.registers.at(number)), ", but ", text::hex(value), " in ",
                     other);
  }
  return std::nullopt;
}

}  // namespace

void expect(const std::string& workload, const std::string& source, const Outcome& outcome) {
  expected.try_emplace(workload, source, outcome);
}

void fail(benchmark::State& state, const std::string& reason) {
  failed = true;
  state.SkipWithError(reason.c_str());
}

bool has_failed() { return failed; }

void measure(const Workload& workload, const std::string& model,
             std::function<Outcome(const Timed&)> run) {
  const auto body = [workload, model, run = std::move(run)](benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
      state.PauseTiming();
      const Outcome outcome = run([&](const std::function<void()>& work) {
        state.ResumeTiming();
        work();
        state.PauseTiming();
      });
      if (const auto wrong = check(workload, model, outcome)) return fail(state, *wrong);
      state.ResumeTiming();
    }
    state.counters["cycles"] = {static_cast<double>(workload.cycles),
                                benchmark::Counter::kIsIterationInvariantRate};
  };
  benchmark::RegisterBenchmark(text::cat(workload.name, '/', model).c_str(), body)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace pmusim::bench
