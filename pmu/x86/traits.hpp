// What the driver believes of each x86 CPU, beyond what CPUID tells it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "pmu/core/catalog.hpp"

namespace pmusim::driver::x86 {

/// One bit for each counter, as in IA32_PERF_GLOBAL_CTRL.
using CounterSet = std::uint64_t;

/// The counters that some events may use. The first row that fits decides.
struct Constraint {
  std::string_view events;  ///< Patterns: of umask and event on Intel, of the event alone on AMD.
  CounterSet counters;
  bool (*applies_to_umask)(std::uint64_t umask) = nullptr;
};

/// In a table of event codes.
inline constexpr std::uint64_t unsupported = 0;

struct AccessAndMiss {
  std::uint64_t access = unsupported;
  std::uint64_t miss = unsupported;
};

struct CacheTable {
  static constexpr std::uint64_t meaningless = ~std::uint64_t{0};

  std::array<std::array<AccessAndMiss, 3>, 7> codes{};  ///< By `Cache`, then `CacheOperation`.
  /// An offcore event's value is its operation's request with its cache's response.
  std::array<std::uint64_t, 3> requests{};
  AccessAndMiss llc_responses{};
  AccessAndMiss node_responses{};
};

enum class CacheColumn : std::uint8_t {
  core2,
  atom,
  nehalem,
  westmere,
  sandy_bridge,
  ivy_bridge,
  silvermont,
  skylake,
  amd
};
CacheTable cache_table(CacheColumn column);

struct Traits {
  std::string_view name;
  std::string_view libpfm_name;
  unsigned family = 6;
  std::vector<unsigned> models{};  ///< Empty for every model of the family.
  bool amd = false;

  std::array<std::uint64_t, generic_event_names.size()> generic{};  ///< By `GenericEvent`.
  CacheColumn cache = CacheColumn::core2;
  std::vector<Constraint> constraints{};

  std::vector<std::uint64_t> offcore_codes{};  ///< The event of each MSR_OFFCORE_RSP.
  std::uint64_t offcore_bits = 0;
  std::optional<std::uint64_t> load_latency_code{};
  std::optional<std::uint64_t> precise_store_code{};

  unsigned lbr_depth = 0;
  RegisterNumber lbr_from = 0;
  RegisterNumber lbr_to = 0;
  bool lbr_select = false;
  bool lbr_call_stack = false;
  bool lbr_wide_masks = false;  ///< Nehalem's filter is asked for more kinds than are wanted.

  std::vector<Constraint> precise{};
  std::uint64_t precise_cycles = 0;  ///< An event that PEBS can sample, and that every cycle meets.

  bool late_ack = false;
  /// A period below these is refused. Without them, any is accepted.
  std::optional<std::uint64_t> shortest_period{};
  std::optional<std::uint64_t> shortest_precise_instructions_period{};

  bool is_offcore(std::uint64_t code) const;
  bool is_load_latency(std::uint64_t code) const;
};

const Traits* find_traits(unsigned family, unsigned model);

}  // namespace pmusim::driver::x86
