// Gives the same groups of events to Linux's driver and to ours.
#pragma once

#include <string>
#include <vector>

#include "model/device/description.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim::test {

/// Debian's kernel puts any event on any of this CPU's counters, and so draws `wrong-counter`.
inline bool linux_ignores_constraints(const std::string& cpu) { return cpu == "amd-fam15h"; }

class DriverComparison {
 public:
  explicit DriverComparison(const model::PmuDescription& cpu);

  /// The input of `probe place`.
  std::string groups_for_linux() const;
  /// Compares its output with `pmusim schedule`: verdicts, codes and offcore registers.
  void expect_agreement(const Workshop& shop, const std::string& from_linux,
                        const std::string& kernel_log) const;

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
