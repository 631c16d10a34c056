#include "scenarios/cpus/following.hpp"

#include <algorithm>

namespace pmusim::cpus {
namespace {

std::optional<Signal> signal_of(const Definition& cpu, std::uint64_t code) {
  for (const model::SignalCode& row : cpu.chip.signals) {
    if (row.code == code) return row.signal;
  }
  return std::nullopt;
}

std::uint64_t first_code_of(const Definition& cpu, Signal signal) {
  for (const model::SignalCode& row : cpu.chip.signals) {
    if (row.signal == signal) return row.code;
  }
  return driver::x86::unsupported;
}

}  // namespace

void follow_model(const Definition& /*before*/, Definition& cpu) {
  cpu.traits.models = {cpu.chip.model};
}

/// A portable event stays with its signal when that moves to another code, or first gets one.
void follow_signals(const Definition& before, Definition& cpu) {
  const auto keep_signal = [&](std::uint64_t& code) {
    const auto signal = signal_of(before, code);
    if (signal && signal_of(cpu, code) != signal) code = first_code_of(cpu, *signal);
  };
  for (std::uint64_t& code : cpu.traits.generic) keep_signal(code);
  for (auto& cache : cpu.traits.cache.codes) {
    for (driver::x86::AccessAndMiss& pair : cache) {
      keep_signal(pair.access);
      keep_signal(pair.miss);
    }
  }

  const auto adopt = [&](std::uint64_t& code, Signal signal) {
    if (code == driver::x86::unsupported && first_code_of(before, signal) == code)
      code = first_code_of(cpu, signal);
  };
  using enum Signal;
  std::size_t generic = 0;
  for (const Signal signal :
       {cycles, instructions, llc_references, llc_misses, branches, branch_misses})
    adopt(cpu.traits.generic[generic++], signal);
  const auto pair = [&](driver::Cache cache, driver::CacheOperation operation) -> auto& {
    return cpu.traits.cache
        .codes[static_cast<std::size_t>(cache)][static_cast<std::size_t>(operation)];
  };
  using enum driver::Cache;
  using enum driver::CacheOperation;
  adopt(pair(l1d, load).access, l1d_loads);
  adopt(pair(l1d, load).miss, l1d_load_misses);
  adopt(pair(l1d, store).access, l1d_stores);
  adopt(pair(l1d, store).miss, l1d_store_misses);
  adopt(pair(l1i, load).access, l1i_loads);
  adopt(pair(l1i, load).miss, l1i_load_misses);
  adopt(pair(dtlb, load).miss, dtlb_load_misses);
  adopt(pair(dtlb, store).miss, dtlb_store_misses);
  adopt(pair(itlb, load).miss, itlb_load_misses);
}

void follow_lbr_select(const Definition& /*before*/, Definition& cpu) {
  // The other kinds of LBR always have their filter.
  if (cpu.chip.has_arch_lbr() || !cpu.chip.is_intel()) return;
  constexpr std::uint64_t filter = 0x1ff, call_stack = 0x200;
  cpu.traits.lbr_select = (cpu.chip.lbr_select_bits & filter) == filter;
  cpu.traits.lbr_call_stack = cpu.traits.lbr_select && (cpu.chip.lbr_select_bits & call_stack) != 0;
}

void follow_pebs_counters(const Definition& before, Definition& cpu) {
  const unsigned count = std::min(cpu.chip.pebs_counters, 8U);
  std::vector<driver::x86::Constraint>& precise = cpu.traits.precise;
  if (count == 0) return precise.clear();
  if (before.chip.pebs_counters == 0 && precise.empty()) precise = {{"=????", 0xff}};
  for (driver::x86::Constraint& row : precise)
    row.counters &= ~std::uint64_t{0xff} | arch::low_bits(count);
}

void follow_precise_store(const Definition& /*before*/, Definition& cpu) {
  if (!cpu.chip.precise_store) cpu.traits.precise_store_code.reset();
}

void follow_frontend(const Definition& /*before*/, Definition& cpu) {
  cpu.traits.frontend_events.clear();
  for (const std::uint64_t code : cpu.chip.frontend_codes)
    cpu.traits.frontend_events.push_back({code, cpu.chip.frontend_bits});
}

}  // namespace pmusim::cpus
