// The codecs of the tables in a CPU file.
#pragma once

#include "scenarios/cpus/codec.hpp"

namespace pmusim::cpus {

/// Umask × 0x100 + event.
Codec<std::uint64_t> event_code();
/// A mask of counters, as a list such as [0, 1, "fixed0"].
Codec<std::uint64_t> counter_set();
Codec<Timing> timing_table();
Codec<std::vector<model::SignalCode>> signal_table();
Codec<std::vector<model::EventMeaning>> meaning_table();
Codec<std::vector<model::NamedBits>> named_bits_table();
Codec<model::x86::CounterLimit> limit_row();

Codec<driver::x86::Constraint> constraint_row();
Codec<decltype(driver::x86::Traits::generic)> generic_table();
Codec<driver::x86::CacheTable> cache_event_table();
Codec<driver::x86::NamedEvent> named_event_row();
Codec<driver::x86::PeriodFloor> period_floor_row();
Codec<driver::x86::FrontendEvent> frontend_row();

/// The rows that keep one event to `counters`.
model::x86::CounterLimit limit_for(const Definition& cpu, std::uint64_t code,
                                   std::uint64_t counters);
driver::x86::Constraint constraint_for(const Definition& cpu, std::uint64_t code,
                                       std::uint64_t counters);

}  // namespace pmusim::cpus
