// What each x86 CPU's hardware is. The driver keeps its beliefs in a table of its own.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/cpus/registry.hpp"

namespace pmusim::model::x86 {

/// Events that only some general counters can count. The first row that fits decides.
struct CounterLimit {
  std::string_view events;  ///< Patterns: of umask and event on Intel, of the event alone on AMD.
  std::uint8_t counters;
  bool (*applies_to_umask)(std::uint64_t umask) = nullptr;
};

enum class Vendor : std::uint8_t { intel, amd };
enum class OffcoreStyle : std::uint8_t {
  none,
  nehalem,
  sandy_bridge,
  haswell,
  skylake,
  silvermont
};

struct Chip {
  std::string_view name;
  std::string_view summary;
  Vendor vendor = Vendor::intel;
  unsigned family = 6;
  unsigned model = 0;

  unsigned perfmon = 0;
  unsigned general = 4;
  unsigned general_without_smt = 4;
  unsigned fixed = 3;
  unsigned width = 48;
  bool any_thread = true;
  bool amd_paired_bank = false;
  std::uint64_t capabilities = 0;  ///< IA32_PERF_CAPABILITIES
  std::uint64_t debug_control_bits = 0x7fc3;

  unsigned lbr_depth = 0;
  RegisterNumber lbr_from = 0;
  RegisterNumber lbr_to = 0;
  std::uint64_t lbr_select_bits = 0;  ///< 0 where there is no such register.

  std::uint64_t pebs_enable_bits = 0;
  std::optional<std::uint64_t> load_latency_code{};

  OffcoreStyle offcore = OffcoreStyle::none;
  std::uint64_t offcore_bits = 0;
  std::vector<std::uint64_t> offcore_codes{};

  std::vector<SignalCode> signals{};
  std::vector<CounterLimit> limits{};

  /// Whether general counter `index` can count the event in `select`.
  bool can_count(unsigned index, std::uint64_t select) const;
};

std::span<const Chip> chips();

PmuDescription describe(const Chip& usual, const CpuChoice& choice);

/// The registers of a chip, with `general` as it is configured, in order of their numbers.
std::vector<RegisterInfo> register_map(const Chip& chip);
std::optional<OffcoreLayout> offcore_layout(const Chip& chip);
CpuidResult cpuid(const Chip& chip, std::uint32_t leaf);

}  // namespace pmusim::model::x86
