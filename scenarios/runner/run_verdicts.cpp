// Deciding what in a run is a failure.
#include <algorithm>

#include "model/arch/text.hpp"
#include "scenarios/runner/match.hpp"
#include "scenarios/runner/run.hpp"

namespace pmusim::runner {

using text::cat;

void Run::fail(const Mismatch& mismatch) {
  const auto [earlier, is_first] = failure_at_.try_emplace(mismatch.offset, failures_.size());
  if (!is_first) {
    ++failures_[earlier->second].count;
    return;
  }
  const auto& [offset, path, expected, actual] = mismatch;
  const Location where = scenario_.source->locate(offset);
  failures_.push_back({where, core_.now(),
                       cat(text::printable(path), ": expected ", expected, ", got ", actual), path,
                       expected, actual});
}

void Run::perform(const step::Expect& step) {
  reached_[step.check] = true;
  const auto evaluate = [this](const Number& number) { return value(number); };
  for (const Mismatch& found : match(scenario_.checks[step.check].matcher, state(), evaluate)) {
    fail(found);
  }
}

void Run::judge_access(bool faulted, bool must_fault, model::BusAddress address,
                       std::optional<std::uint64_t> written) {
  if (must_fault) reached_[scenario_.refusal_checks.at(current_)] = true;
  if (faulted && !must_fault) {
    throw model::RunError(cat(system_.cpu().explain_fault(address, written),
                              ". If that is meant, add \"fault\": true"));
  }
  if (!faulted && must_fault) fail({current_, "the access", "a fault", "none"});
}

void Run::judge_outcome(const driver::Driver::Outcome& outcome,
                        std::optional<driver::Errno> expected, const std::string& event) {
  const std::string actual =
      outcome ? cat(name_of(outcome->error), ": ", text::printable(outcome->reason, 2000))
              : "success";
  if (!expected) {
    if (outcome)
      throw model::RunError(cat("the driver refused ", text::printable(event), " with ", actual));
    return;
  }
  reached_[scenario_.refusal_checks.at(current_)] = true;
  if (!outcome || outcome->error != *expected)
    fail({current_, event, std::string(name_of(*expected)), actual});
}

void Run::judge_end() {
  for (std::size_t index = 0; index < reached_.size(); ++index) {
    const Check& check = scenario_.checks[index];
    if (reached_[index] || !check.must_be_reached) continue;
    const Location where = scenario_.source->locate(check.matcher.offset);
    failures_.push_back({where, core_.now(),
                         "this check was never reached; if that may be, put it under an \"if\""});
  }
  if (!strict_) return;

  for (const Warning& warning : system_.device().warnings()) {
    if (scenario_.expected_warnings.contains(warning.kind)) continue;
    const Location where{scenario_.source->file()};
    failures_.push_back(
        {where, warning.cycle, cat("unexpected warning ", warning.kind, ": ", warning.message)});
  }
}

std::size_t Run::checks_made() const {
  return static_cast<std::size_t>(std::count(reached_.begin(), reached_.end(), true));
}

}  // namespace pmusim::runner
