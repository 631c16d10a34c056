// What became of a scenario, for people and for programs.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/runner/run.hpp"

namespace pmusim::runner {

enum class Verdict : std::uint8_t { passed, skipped, failed, bad_input };

inline constexpr std::string_view checked_nothing =
    "checked nothing: it reached no \"expect\" step";

struct Result {
  std::string file;
  std::string name;
  Verdict verdict = Verdict::passed;
  std::vector<Failure> failures{};  ///< For bad input, its one error.
  std::vector<Warning> warnings{};
  std::size_t checks = 0;
  Cycle cycles = 0;
  std::uint64_t pmis = 0;
  std::vector<std::string> notes{};  ///< They fail nothing, even with --strict.
};

Result result_of(const Run& run);

/// "file:line:column: cycle N: what"
std::string failure_text(const Failure& failure);
/// Its verdict in a line, then its failures and warnings.
std::string verdict_text(const Result& result);
/// The events, reads and counters that a run ended with.
std::string summary_text(const Run& run);
/// Written as it is made: one line, with its newline. `state` and `timeline` are left out where
/// they are null. The latter writes the elements of its array.
void write_json(std::ostream& stream, const Result& result, const StateNode* state,
                const std::function<void()>& timeline);
/// In quotes. What is not UTF-8 is replaced.
std::string json_string(std::string_view words);
std::string json_text(const StateNode& state);

std::string junit_case(const Result& result);
std::string junit_document(const std::string& cases, const std::vector<Verdict>& verdicts);

}  // namespace pmusim::runner
