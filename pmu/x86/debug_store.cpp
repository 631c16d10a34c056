#include "pmu/x86/debug_store.hpp"

namespace pmusim::driver::x86 {
namespace {

using arch::x86::DebugStore;
using arch::x86::PebsRecord;

constexpr Address area = 0xffff888000000000;
constexpr Address buffer = area + 0x1000;
constexpr Address buffer_records = 512;
constexpr Address longest_walk = 4096;

constexpr bool is_kernel_address(Address address) { return (address >> 63) != 0; }

/// A record does not say which mode it was made in.
Mode mode_of(const Event& event, Address ip) {
  const Modifiers& modes = event.modifiers();
  const bool kernel = modes.user && modes.kernel ? is_kernel_address(ip) : modes.kernel;
  return kernel ? Mode::kernel : Mode::user;
}

}  // namespace

void DebugStoreDriver::boot() {
  const Address size = PebsRecord::size(pmu_.pebs_format);
  cpu_.store(area + DebugStore::base, buffer);
  cpu_.store(area + DebugStore::end, buffer + buffer_records * size);
  // One record at a time, so that the LBR still belongs to it.
  cpu_.store(area + DebugStore::threshold, buffer + size);
  clear();
  cpu_.write(arch::x86::msr::ds_area, area);
}

void DebugStoreDriver::set_reset_value(unsigned counter, std::uint64_t value) {
  cpu_.store(area + DebugStore::reset_value(counter), value);
}

bool DebugStoreDriver::is_empty() const { return cpu_.load(area + DebugStore::index) == buffer; }

void DebugStoreDriver::clear() { cpu_.store(area + DebugStore::index, buffer); }

std::vector<PebsEntry> DebugStoreDriver::records() const {
  const Address size = PebsRecord::size(pmu_.pebs_format);
  const Address end = std::min(cpu_.load(area + DebugStore::index), buffer + buffer_records * size);
  std::vector<PebsEntry> found;
  for (Address at = buffer; at < end; at += size) {
    const auto word = [&](Address offset) { return offset < size ? cpu_.load(at + offset) : 0; };
    found.push_back({.counters = pmu_.pebs_format == 0 ? 1 : word(PebsRecord::status),
                     .ip = word(PebsRecord::ip),
                     .data_address = word(PebsRecord::data_address),
                     .data_source = word(PebsRecord::data_source),
                     .latency = word(PebsRecord::latency)});
    if (pmu_.pebs_format >= 2) found.back().eventing_ip = word(PebsRecord::eventing_ip);
  }
  return found;
}

std::optional<Address> DebugStoreDriver::instruction_before(Address ip, const LbrStack& lbr) const {
  if (lbr.empty()) return std::nullopt;
  const BranchRecord& newest = lbr.front().branch;
  if (ip == newest.to) return newest.from;
  if (is_kernel_address(ip) != is_kernel_address(newest.to) || ip - newest.to > longest_walk)
    return std::nullopt;
  // x86 code can only be decoded forwards.
  for (Address at = newest.to; at < ip;) {
    const auto length = cpu_.instruction_length(at);
    if (!length) break;
    if (at + *length == ip) return at;
    at += *length;
  }
  return std::nullopt;
}

Sample DebugStoreDriver::make_sample(const Event& event, const PebsEntry& record,
                                     const LbrStack& lbr) const {
  std::optional<Address> exact;
  if (event.modifiers().precise > 1)
    exact = record.eventing_ip ? record.eventing_ip : instruction_before(record.ip, lbr);
  const Address ip = exact.value_or(record.ip);
  return {.ip = ip,
          .mode = mode_of(event, ip),
          .exact = exact.has_value(),
          .data_address = record.data_address,
          .latency = record.latency,
          .data_source = record.data_source};
}

}  // namespace pmusim::driver::x86
