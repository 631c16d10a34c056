// Vendors' event names, through libpfm4, whatever CPU the host has. A build without it has none.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pmu/core/catalog.hpp"

namespace pmusim::driver::x86::libpfm {

struct Result {
  std::optional<Encoding> encoding{};  ///< Without the bits that are the driver's to set.
  std::string problem{};               ///< Empty if it has an encoding, or no such event.
};

/// `pmu` is libpfm4's name for a CPU, such as "skl".
Result encode(std::string_view pmu, std::string_view name);

/// Each event, and each of its unit masks as EVENT.UMASK, that can be encoded.
std::vector<VendorName> names(std::string_view pmu);

/// A sentence to follow the complaint about an unknown name.
std::string_view why_names_are_few();

}  // namespace pmusim::driver::x86::libpfm

// Names that Intel and perf have, and that libpfm4 lacks or spells in its own way.
namespace pmusim::driver::x86 {

/// In lower case, with dots for colons. The functions below take names in this form.
std::string usual_spelling(std::string_view name);

/// The portable name of an event that Intel lists only for a fixed counter.
std::optional<std::string_view> fixed_counter_event(std::string_view name);

/// What libpfm4 may call an offcore event such as offcore_response.demand_data_rd.any_response.
std::vector<std::string> offcore_spellings(std::string_view name);

/// Such as `slots` and `mem-loads`, which a CPU without them refuses rather than fails to read.
bool is_perfs_name_on_some_cpu(std::string_view name);

}  // namespace pmusim::driver::x86
