// Runs scenarios from text.
#pragma once

#include <string>
#include <vector>

#include "scenarios/runner/report/report.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim::test {

runner::Scenario compile_text(const std::string& text,
                              const std::vector<runner::Override>& overrides = {});

struct Played {
  runner::Result result;
  std::string state;  ///< As JSON.

  /// Empty if it passed.
  std::string failures() const;
};
Played play(const std::string& text, const runner::RunOptions& options = {});

/// "line:column: message" for text that is bad input, and otherwise "accepted".
std::string complaint(const std::string& text, const std::vector<runner::Override>& overrides = {});

}  // namespace pmusim::test
