// What differs between kinds of PEBS: how an event is turned on, and how a record is laid out.
#pragma once

#include <memory>
#include <vector>

#include "pmu/x86/records/lbr_unit.hpp"

namespace pmusim::driver::x86 {

struct PebsEntry {
  Address size = 0;
  CounterSet counters = 0;  ///< Those that caused it, among others that only overflowed.
  Address next_ip = 0;
  std::optional<Address> eventing_ip{};
  Address data_address = 0;
  std::uint64_t data_source = 0;
  std::uint64_t latency = 0;
  std::optional<std::vector<LbrWords>> lbr{};
};

/// `groups` is a value of MSR_PEBS_DATA_CFG, and always 0 where there is no such register.
class PebsFormat {
 public:
  virtual ~PebsFormat() = default;

  /// An event's bits in IA32_PEBS_ENABLE.
  virtual std::uint64_t enable_bits(const Event& event) const = 0;
  virtual std::uint64_t groups_for(const Event& event) const = 0;
  virtual Address record_size(std::uint64_t groups) const = 0;
  virtual PebsEntry parse(const arch::Cpu& cpu, Address record) const = 0;
};

std::unique_ptr<PebsFormat> make_pebs_format(const Features& pmu);

}  // namespace pmusim::driver::x86
