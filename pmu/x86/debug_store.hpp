// The driver's side of the PEBS buffer, and the making of samples from its records.
#pragma once

#include <vector>

#include "pmu/x86/lbr_driver.hpp"

namespace pmusim::driver::x86 {

struct PebsEntry {
  CounterSet counters = 0;  ///< Those that caused it, among others that only overflowed.
  Address ip = 0;
  std::optional<Address> eventing_ip{};
  Address data_address = 0;
  std::uint64_t data_source = 0;
  std::uint64_t latency = 0;
};

class DebugStoreDriver {
 public:
  DebugStoreDriver(arch::Cpu& cpu, const Features& pmu) : cpu_(cpu), pmu_(pmu) {}

  void boot();
  void set_reset_value(unsigned counter, std::uint64_t value);

  bool is_empty() const;
  /// Oldest first.
  std::vector<PebsEntry> records() const;
  void clear();

  /// `lbr` is the LBR as this record froze it, or empty.
  Sample make_sample(const Event& event, const PebsEntry& record, const LbrStack& lbr) const;

 private:
  std::optional<Address> instruction_before(Address ip, const LbrStack& lbr) const;

  arch::Cpu& cpu_;
  const Features& pmu_;
};

}  // namespace pmusim::driver::x86
