// Gives the same groups of events to Linux's driver and to ours.
#pragma once

#include <string>
#include <vector>

#include "model/device/description.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim::test {

class DriverComparison {
 public:
  explicit DriverComparison(const model::PmuDescription& cpu);

  /// The input of `probe place`.
  std::string groups_for_linux() const;
  /// Compares its output with `pmusim schedule`: verdicts, codes and offcore registers.
  void expect_agreement(const Workshop& shop, const std::string& from_linux) const;

 private:
  struct Event {
    std::string name;
    unsigned type = 0;
    std::uint64_t config = 0, config1 = 0;
  };

  std::string cpu_;
  std::vector<std::vector<Event>> groups_;
};

}  // namespace pmusim::test
