// A key at the top of a CPU file changes the hardware and the driver alike. Where the driver's
// tables say the same thing in another way, these bring them into line.
#pragma once

#include "scenarios/cpus/definition.hpp"

namespace pmusim::cpus {

/// For what the driver asks the hardware, unless it has been told.
template <auto actual, auto believed>
void follow_probed(const Definition& /*before*/, Definition& cpu) {
  if (cpu.traits.*believed) cpu.traits.*believed = cpu.chip.*actual;
}

void follow_model(const Definition& before, Definition& cpu);
void follow_signals(const Definition& before, Definition& cpu);
void follow_lbr_select(const Definition& before, Definition& cpu);
void follow_pebs_counters(const Definition& before, Definition& cpu);
void follow_precise_store(const Definition& before, Definition& cpu);
void follow_frontend(const Definition& before, Definition& cpu);

}  // namespace pmusim::cpus
