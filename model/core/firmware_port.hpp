// The core, behind the interface that firmware is written against.
#pragma once

#include "model/arch/cpu.hpp"
#include "model/core/core.hpp"

namespace pmusim::model {

class FirmwarePort final : public arch::Cpu {
 public:
  FirmwarePort(const CpuModel& cpu, Environment& environment, const Hardware& hardware, Core& core)
      : cpu_(cpu), environment_(environment), hardware_(hardware), core_(core) {}

  void set_watched() { watched_ = true; }

  arch::Architecture architecture() const override { return cpu_.identity.architecture; }
  Cycle now() const override { return environment_.now; }
  std::uint64_t read(RegisterNumber number) override;
  void write(RegisterNumber number, std::uint64_t value) override;
  CpuidResult cpuid(std::uint32_t leaf) override;
  std::uint64_t peek(RegisterNumber number) const override;
  std::uint64_t load(Address address) const override { return environment_.memory.load(address); }
  void store(Address address, std::uint64_t value) override;
  void claim() override { core_.announce(happening::PmiClaimed{}); }
  std::optional<arch::BranchOrigin> lbr_origin(unsigned entry) const override;
  void keep_instruction_lengths() override { core_.code().start_keeping(); }
  std::optional<unsigned> instruction_length(Address address) const override;
  bool is_watched() const override { return watched_; }
  void announce(arch::Decision decision) override { core_.announce(std::move(decision)); }

 private:
  void enter(const arch::Routine& routine) override { core_.enter_routine(routine); }
  void leave() override { core_.leave_routine(); }
  [[noreturn]] void fail(BusAddress address, std::optional<std::uint64_t> written = {}) const;

  const CpuModel& cpu_;
  Environment& environment_;
  const Hardware& hardware_;
  Core& core_;
  bool watched_ = false;
};

}  // namespace pmusim::model
