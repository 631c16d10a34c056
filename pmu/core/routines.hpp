// The firmware's routines and their places. Each costs a call and a return, which the LBR can see.
#pragma once

#include <array>

#include "model/arch/cpu.hpp"

namespace pmusim::driver::routine {

inline constexpr arch::Routine event_open{"event_open", 0x1000};
inline constexpr arch::Routine event_enable{"event_enable", 0x1100};
inline constexpr arch::Routine event_disable{"event_disable", 0x1200};
inline constexpr arch::Routine event_close{"event_close", 0x1300};
inline constexpr arch::Routine event_reset{"event_reset", 0x1400};
inline constexpr arch::Routine event_period{"event_period", 0x1500};
inline constexpr arch::Routine context_switch{"context_switch", 0x1600};
inline constexpr arch::Routine tick{"tick", 0x1700};
inline constexpr arch::Routine disable_all{"disable_all", 0x2000};
inline constexpr arch::Routine enable_all{"enable_all", 0x2100};
inline constexpr arch::Routine start_event{"start_event", 0x2200};
inline constexpr arch::Routine stop_event{"stop_event", 0x2300};
inline constexpr arch::Routine handle_pmi{"handle_pmi", 0x3000};
inline constexpr arch::Routine read_lbr{"read_lbr", 0x4000};
inline constexpr arch::Routine reset_lbr{"reset_lbr", 0x4100};
inline constexpr arch::Routine save_lbr{"save_lbr", 0x4200};
inline constexpr arch::Routine restore_lbr{"restore_lbr", 0x4300};
inline constexpr arch::Routine drain_pebs{"drain_pebs", 0x5000};

inline constexpr std::array all{
    event_open,     event_enable, event_disable, event_close, event_reset, event_period,
    context_switch, tick,         disable_all,   enable_all,  start_event, stop_event,
    handle_pmi,     read_lbr,     reset_lbr,     save_lbr,    restore_lbr, drain_pebs};

}  // namespace pmusim::driver::routine
