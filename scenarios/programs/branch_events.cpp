#include "scenarios/programs/branch_events.hpp"

#include <algorithm>

#include "pmu/core/catalog.hpp"

namespace pmusim::program {
namespace {

using enum BranchKind;
using Retired = const BatchBranch&;

struct BranchEvent {
  std::vector<std::string_view> names;  ///< The vendors', on whichever CPUs have them.
  bool (*counts)(Retired);
};

const std::vector<BranchEvent>& branch_events() {
  static const std::vector<BranchEvent> all{
      {{"BR_INST_RETIRED.ALL_BRANCHES"}, [](Retired) { return true; }},
      {{"BR_INST_RETIRED.NEAR_TAKEN"}, [](Retired it) { return it.taken && it.kind != far; }},
      {{"BR_INST_RETIRED.TAKEN", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS"},
       [](Retired it) { return it.taken; }},
      {{"BR_INST_RETIRED.NOT_TAKEN"}, [](Retired it) { return !it.taken; }},
      {{"BR_INST_RETIRED.CONDITIONAL", "BR_INST_RETIRED.JCC"},
       [](Retired it) { return it.kind == cond; }},
      {{"BR_INST_RETIRED.NEAR_CALL", "BR_INST_RETIRED.CALL"},
       [](Retired it) { return it.kind == call || it.kind == ind_call; }},
      {{"BR_INST_RETIRED.NEAR_RETURN", "BR_INST_RETIRED.RETURN", "RETIRED_NEAR_RETURNS"},
       [](Retired it) { return it.kind == ret; }},
      {{"BR_INST_RETIRED.FAR_BRANCH", "RETIRED_FAR_CONTROL_TRANSFERS"},
       [](Retired it) { return it.kind == far; }},
      {{"BR_MISP_RETIRED.ALL_BRANCHES"}, [](Retired it) { return it.mispredicted; }},
      {{"BR_MISP_RETIRED.CONDITIONAL", "BR_MISP_RETIRED.JCC"},
       [](Retired it) { return it.mispredicted && it.kind == cond; }}};
  return all;
}

}  // namespace

std::vector<BranchSignal> branch_signals(model::System& system) {
  const auto catalog = driver::find_catalog(system.cpu().identity);
  std::vector<BranchSignal> found;
  for (const driver::VendorName& vendor : catalog->vendor_names()) {
    for (const auto& [names, counts] : branch_events()) {
      if (std::find(names.begin(), names.end(), vendor.name) == names.end()) continue;
      const auto encoding =
          std::get<driver::Encoding>(catalog->encode(driver::parse_event(vendor.name)));
      const Signal signal = system.signals().intern(encoding.code).value_or(Signal::none);
      const auto is_it = [&](const BranchSignal& each) { return each.signal == signal; };
      if (!is_always_fed(signal) && std::none_of(found.begin(), found.end(), is_it)) {
        found.push_back({signal, counts});
      }
    }
  }
  return found;
}

bool is_always_fed(Signal signal) {
  return signal >= Signal::cycles && signal <= Signal::uops_retired;
}

}  // namespace pmusim::program
