// Numbers and layouts of POWER4's performance-monitoring registers. Bit 0 is the least significant.
// Counters are indexed from 0, so index 0 is PMC1.
#pragma once

#include <array>
#include <cstdint>

#include "model/arch/field.hpp"
#include "pmusim/types.hpp"

namespace pmusim::arch::power4 {

inline constexpr unsigned pmc_count = 8, ttm_count = 4, lane_count = 4;
inline constexpr Address kernel_base = 0xc000000000000000;

namespace spr {
inline constexpr RegisterNumber srr0 = 26, srr1 = 27;
inline constexpr RegisterNumber mmcra = 786, pmc1 = 787, mmcr0 = 795, siar = 796, sdar = 797,
                                mmcr1 = 798;
/// Each of those from MMCRA on has a read-only view.
constexpr RegisterNumber view_of(RegisterNumber number) { return number - 16; }
}  // namespace spr

struct Pmc {
  static constexpr Field value{0, 32};
  static constexpr Flag negative{31};
};

struct Mmcr0 {
  static constexpr Field value{0, 32};
  static constexpr Flag freeze{31}, freeze_kernel{30}, freeze_user{29}, freeze_mark1{28},
      freeze_mark0{27}, interrupt{26}, freeze_on_condition{25}, pmc1_condition{15},
      pmcj_condition{14};
  /// PMAO, which each interrupt of a POWER4+ sets.
  static constexpr Flag alert_occurred{7};

  static constexpr Flag condition(unsigned pmc) {
    return pmc == 0 ? pmc1_condition : pmcj_condition;
  }
};

struct Mmcr1 {
  static constexpr Field ttm_unit(unsigned ttm) { return {62 - 3 * ttm, 2}; }
  static constexpr Flag ttm_lower(unsigned ttm) { return {61 - 3 * ttm}; }
  static constexpr Field lane_ttm(unsigned lane) { return {50 - 2 * lane, 2}; }
  static constexpr Flag lane_gps(unsigned lane) { return {43 - lane}; }
  static constexpr Flag adder_second_lane(unsigned pmc) {
    return {std::array{39U, 38U, 33U, 32U, 36U, 37U, 34U, 35U}[pmc]};
  }
};

struct Mmcra {
  static constexpr Flag sample_enable{0}, mark_one_operation{13}, pmc8_select_bit0{17};
};

struct Srr1 {
  static constexpr Flag user{14};
};

/// PMCxSEL, and its values.
struct Select {
  static constexpr unsigned off = 0, cycles = 7, add = 8, direct1 = 9, data_source = 14,
                            instruction_source = 15, first_lane = 16, second_lane = 24;

  /// PMC1's and PMC2's are in MMCR0, and the others in MMCR1.
  static constexpr bool in_mmcr0(unsigned pmc) { return pmc < 2; }
  static constexpr Field field(unsigned pmc) {
    return {in_mmcr0(pmc) ? 8 - 7 * pmc : 37 - 5 * pmc, 5};
  }
};

/// The hex digits of an event code.
struct EventCode {
  static constexpr Field pmc{12, 4}, unit{8, 4}, byte{4, 2}, bit{0, 3};
  static constexpr Flag lower{6};
  static constexpr std::uint64_t defined_bits = 0xff77;
  static constexpr std::uint64_t cycles = 0x7;
};

struct Mmcrs {
  std::uint64_t mmcr0 = 0, mmcr1 = 0, mmcra = 0;

  bool operator==(const Mmcrs&) const = default;
};

}  // namespace pmusim::arch::power4
