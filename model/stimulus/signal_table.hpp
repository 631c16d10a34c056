// The signals of one CPU: their names, and the event codes that select them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pmusim/types.hpp"

namespace pmusim::model {

struct PmuDescription;

/// In the order of `Signal`.
inline constexpr std::array<std::string_view, 19> neutral_signal_names{
    "nothing",         "cycles",           "instructions",      "branches",         "branch_misses",
    "uops_issued",     "uops_executed",    "uops_retired",      "llc_references",   "llc_misses",
    "l1d_loads",       "l1d_load_misses",  "l1d_stores",        "l1d_store_misses", "l1i_loads",
    "l1i_load_misses", "dtlb_load_misses", "dtlb_store_misses", "itlb_load_misses"};

std::optional<Signal> find_neutral_signal(std::string_view name);

/// Signals are numbered as they are first met, so that those never used cost nothing.
class SignalTable {
 public:
  explicit SignalTable(const PmuDescription& cpu);

  /// The signal that an event code selects, or nothing if the code can select none.
  std::optional<Signal> intern(std::uint64_t code);
  /// The same, but nothing for a signal that has not been met.
  std::optional<Signal> find(std::uint64_t code) const;

  std::size_t size() const { return neutral_signal_names.size() + codes_.size(); }
  /// A neutral name, a vendor's, or the code as in "r0148".
  std::string name(Signal signal) const;

 private:
  std::optional<std::uint64_t> (*wire_of_)(std::uint64_t code);
  std::string_view (*wire_name_)(std::uint64_t wire);
  std::unordered_map<std::uint64_t, Signal> by_wire_;
  std::vector<std::uint64_t> codes_;
};

}  // namespace pmusim::model
