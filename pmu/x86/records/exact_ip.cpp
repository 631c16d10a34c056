#include "pmu/x86/records/exact_ip.hpp"

namespace pmusim::driver::x86 {
namespace {

constexpr Address longest_walk = 4096;

/// A record does not say which mode it was made in.
Mode mode_of(const Event& event, Address ip) {
  const Modifiers& modes = event.modifiers();
  if (modes.user && modes.kernel) return mode_at(ip);
  return modes.kernel ? Mode::kernel : Mode::user;
}

std::optional<Address> instruction_before(const arch::Cpu& cpu, Address ip, const LbrStack& lbr) {
  if (lbr.empty()) return std::nullopt;
  const BranchRecord& newest = lbr.front().branch;
  if (ip == newest.to) return newest.from;
  if (mode_at(ip) != mode_at(newest.to) || ip - newest.to > longest_walk) return std::nullopt;
  // x86 code can only be decoded forwards.
  for (Address at = newest.to; at < ip;) {
    const auto length = cpu.instruction_length(at);
    if (!length) break;
    if (at + *length == ip) return at;
    at += *length;
  }
  return std::nullopt;
}

}  // namespace

Sample make_precise_sample(const arch::Cpu& cpu, const Event& event, const PebsEntry& record,
                           const LbrStack& lbr) {
  std::optional<Address> exact;
  if (event.modifiers().precise > 1)
    exact = record.eventing_ip ? record.eventing_ip : instruction_before(cpu, record.next_ip, lbr);
  const Address ip = exact.value_or(record.next_ip);
  return {.ip = ip,
          .mode = mode_of(event, ip),
          .exact = exact.has_value(),
          .data_address = record.data_address,
          .latency = record.latency,
          .data_source = record.data_source};
}

}  // namespace pmusim::driver::x86
