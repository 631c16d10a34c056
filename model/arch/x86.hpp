// Addresses and layouts of the x86 performance-monitoring registers.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/arch/field.hpp"
#include "pmusim/types.hpp"

namespace pmusim::arch::x86 {

namespace msr {
inline constexpr RegisterNumber pmc0 = 0xc1, full_width_pmc0 = 0x4c1, event_select0 = 0x186;
inline constexpr RegisterNumber fixed_counter0 = 0x309, fixed_control = 0x38d;
inline constexpr RegisterNumber global_status = 0x38e, global_control = 0x38f;
inline constexpr RegisterNumber status_reset = 0x390, status_set = 0x391, in_use = 0x392;
inline constexpr RegisterNumber capabilities = 0x345, misc_enable = 0x1a0, debug_control = 0x1d9;
inline constexpr RegisterNumber lbr_select = 0x1c8, lbr_tos = 0x1c9, lbr_info0 = 0xdc0;
inline constexpr RegisterNumber lbr_from0 = 0x680, lbr_to0 = 0x6c0;
inline constexpr RegisterNumber core_lbr_from0 = 0x40, core_lbr_to0 = 0x60;
inline constexpr RegisterNumber offcore_response0 = 0x1a6;
inline constexpr RegisterNumber pebs_enable = 0x3f1, load_latency = 0x3f6, ds_area = 0x600;
inline constexpr RegisterNumber lvtpc = 0x834;
inline constexpr RegisterNumber amd_select0 = 0xc0010000, amd_counter0 = 0xc0010004;
/// AMD's six-counter bank: a select, then its counter, six times over.
inline constexpr RegisterNumber amd_pair0 = 0xc0010200;
}  // namespace msr

inline constexpr std::uint32_t rdpmc_fixed0 = 0x40000000;

struct EventSelect {
  static constexpr Field event{0, 8}, umask{8, 8}, cmask{24, 8}, amd_event_high{32, 4};
  static constexpr Flag user{16}, kernel{17}, edge{18}, pin_control{19}, interrupt{20},
      any_thread{21}, enable{22}, invert{23};
  /// The bits that choose a signal.
  static constexpr std::uint64_t code = event.mask() | umask.mask() | amd_event_high.mask();
  /// The bits that say how it is counted.
  static constexpr std::uint64_t qualifiers = edge.mask() | invert.mask() | cmask.mask();

  static constexpr std::uint64_t amd_event(std::uint64_t select) {
    return amd_event_high.of(select) << 8 | event.of(select);
  }
};

struct FixedControl {
  static constexpr Field counter(unsigned index) { return {4 * index, 4}; }
  static constexpr Flag kernel{0}, user{1}, any_thread{2}, interrupt{3};
};

/// The status register, and the control registers that share its layout.
struct Global {
  static constexpr unsigned fixed0 = 32;
  static constexpr Flag trace{55}, lbr_frozen{58}, counters_frozen{59}, enclave{60}, uncore{61},
      pebs_threshold{62}, condition_changed{63};

  static constexpr std::uint64_t counters(unsigned general, unsigned fixed) {
    return low_bits(general) | low_bits(fixed) << fixed0;
  }
};

struct DebugControl {
  static constexpr Flag lbr{0}, freeze_lbr{11}, freeze_counters{12};
};

struct LbrSelect {
  /// A 1 in any of these drops branches.
  static constexpr Flag kernel{0}, user{1}, cond{2}, call{3}, ind_call{4}, ret{5}, ind_jump{6},
      jump{7}, far{8};
  static constexpr Field filter{0, 9};
  static constexpr Flag call_stack{9};

  static constexpr Flag dropping(Mode mode) { return mode == Mode::user ? user : kernel; }
  static constexpr Flag dropping(BranchKind kind) {
    constexpr Flag by_kind[] = {cond, jump, ind_jump, call, ind_call, ret, far};
    return by_kind[static_cast<unsigned>(kind)];
  }
};

struct LbrFormat {
  static constexpr unsigned flags = 3, flags_and_tsx = 4, info = 5;
  static constexpr Flag mispredicted{63};
  static constexpr Field cycles{0, 16};

  static constexpr bool has_flags_in_from(unsigned format) {
    return format == flags || format == flags_and_tsx;
  }
  static constexpr unsigned from_width(unsigned format) {
    return format == flags ? 63 : format == flags_and_tsx ? 61 : 64;
  }
};

struct Capabilities {
  static constexpr Field lbr_format{0, 6}, pebs_format{8, 4};
  static constexpr Flag pebs_trap{6}, pebs_registers{7}, smm_freeze{12}, full_width_writes{13};
};

struct PebsEnable {
  static constexpr Field counters{0, 4}, load_latency{32, 4};
  static constexpr Flag precise_store{63};
};

struct Lvtpc {
  static constexpr Field vector{0, 8}, delivery{8, 3};
  static constexpr Flag masked{16};
  static constexpr std::uint64_t nmi = 0x400;
};

/// Offsets from IA32_DS_AREA.
struct DebugStore {
  static constexpr Address base = 0x20, index = 0x28, end = 0x30, threshold = 0x38;
  static constexpr Address reset_value(unsigned counter) { return 0x40 + Address{8} * counter; }
};

/// Offsets in a PEBS record. Each format adds to the one before.
struct PebsRecord {
  static constexpr Address ip = 0x08, status = 0x90, data_address = 0x98, data_source = 0xa0,
                           latency = 0xa8, eventing_ip = 0xb0, time_stamp = 0xc0;
  static constexpr Address size(unsigned format) {
    constexpr Address by_format[] = {0x90, 0xb0, 0xc0, 0xc8};
    return by_format[format];
  }
};

struct Cpuid {
  static constexpr std::uint32_t signature = 1, perfmon = 0xa, extended = 0x80000000,
                                 extended_features = 0x80000001;
  static constexpr Field low_model{4, 4}, family{8, 4}, high_model{16, 4}, extra_family{20, 8};
  static constexpr Field version{0, 8}, general_counters{8, 8}, general_width{16, 8},
      event_bits{24, 8}, fixed_counters{0, 5}, fixed_width{5, 8};
  static constexpr Flag amd_six_counters{23};
};

/// Whether `value` fits one of the hex patterns in a list such as "01c0 ??48", where `?` is any
/// digit. A pattern that starts with `=` fits only if the event is not `qualified`, that is, if it
/// has no EDGE, INV or CMASK.
constexpr bool fits(std::string_view patterns, std::uint64_t value, bool qualified = false) {
  std::uint64_t wanted = 0;
  std::uint64_t mask = 0;
  bool plain_only = false;
  for (std::size_t at = 0; at <= patterns.size(); ++at) {
    const char c = at < patterns.size() ? patterns[at] : ' ';
    if (c == ' ') {
      if (at > 0 && (value & mask) == wanted && !(plain_only && qualified)) return true;
      wanted = mask = 0;
      plain_only = false;
    } else if (c == '=') {
      plain_only = true;
    } else {
      const int digit = c == '?' ? 0 : c >= 'a' ? c - 'a' + 10 : c - '0';
      wanted = wanted << 4 | static_cast<std::uint64_t>(digit);
      mask = mask << 4 | (c == '?' ? 0U : 0xfU);
    }
  }
  return false;
}

}  // namespace pmusim::arch::x86
