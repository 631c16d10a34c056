// Event lists in the JSON format that Intel publishes and perf ships.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/cpus/definition.hpp"

namespace pmusim::cpus {

struct ListedEvent {
  driver::x86::NamedEvent event;
  bool is_fixed = false;                     ///< It is listed for a fixed counter.
  std::vector<std::uint64_t> other_codes{};  ///< An offcore event has one for each register.
  std::uint64_t counters = 0;                ///< General ones; 0 if the list does not say.
  std::uint64_t counters_without_smt = 0;
};
using EventList = std::vector<ListedEvent>;

/// The core's events, without the uncore's or the metrics. Throws runner::BadInput.
EventList read_event_list(runner::Source source);
/// Of a file, or of all in a folder. Throws std::invalid_argument too, if there are none.
EventList read_event_lists(const std::filesystem::path& path);

void add_names(Definition& cpu, const EventList& list);
/// For the hardware and the driver alike, in front of the constraints that they have.
void add_counters(Definition& cpu, const EventList& list, bool smt);

/// Throws std::invalid_argument if it cannot be read, for whoever named it to take the blame.
runner::Source read_named_file(const std::filesystem::path& path, std::string_view what);

}  // namespace pmusim::cpus
