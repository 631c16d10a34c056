// The registers of one kind of LBR. `config` is always as `lbr_config` gives it.
#pragma once

#include <memory>
#include <vector>

#include "pmu/x86/lbr_filter.hpp"

namespace pmusim::driver::x86 {

/// An entry as its registers, or a PEBS record, hold it.
struct LbrWords {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::uint64_t info = 0;
};

/// Newest first, without empty entries.
using LbrStack = std::vector<LbrEntry>;

class LbrUnit {
 public:
  /// Registers and the values that they are to get back, in order.
  using Saved = std::vector<std::pair<RegisterNumber, std::uint64_t>>;

  virtual ~LbrUnit() = default;

  virtual void empty() = 0;
  /// `freeze` asks that a PMI stop the recording.
  virtual void start(std::uint64_t config, bool freeze) = 0;
  virtual void stop() = 0;
  /// Undoes a PMI's freeze, where acknowledging the PMI has not.
  virtual void restart_after_pmi(bool /*freeze*/) {}
  /// Stops it for a moment, if it is on. Returns the write that lets it go on.
  virtual Saved hold() = 0;

  virtual LbrStack read(std::uint64_t config) = 0;
  virtual LbrEntry decode(const LbrWords& words, std::uint64_t config) const = 0;
  virtual RegisterNumber from_register(unsigned entry) const = 0;
  virtual RegisterNumber to_register(unsigned entry) const = 0;

  /// Only an LBR with a call-stack mode is saved.
  virtual Saved save() { return {}; }
};

// The ring with a TOS, from Core 2 to Ice Lake; Intel's architectural LBR; and AMD's LbrExtV2.
std::unique_ptr<LbrUnit> make_ring_lbr(arch::Cpu& cpu, const Features& pmu);
std::unique_ptr<LbrUnit> make_architectural_lbr(arch::Cpu& cpu, const Features& pmu);
std::unique_ptr<LbrUnit> make_amd_lbr(arch::Cpu& cpu, const Features& pmu);

/// `hold`, for an LBR that one bit of one register turns on.
inline LbrUnit::Saved hold_by(arch::Cpu& cpu, RegisterNumber number, arch::Flag enable) {
  const std::uint64_t control = cpu.read(number);
  if (!enable.in(control)) return {};
  cpu.write(number, control & ~enable.mask());
  return {{number, control}};
}

}  // namespace pmusim::driver::x86
