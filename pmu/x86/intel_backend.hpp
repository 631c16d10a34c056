// The driver for Intel's counters, LBR and PEBS.
#pragma once

#include "pmu/x86/debug_store.hpp"
#include "pmu/x86/x86_backend.hpp"

namespace pmusim::driver::x86 {

class IntelBackend final : public X86Backend {
 public:
  IntelBackend(const BackendContext& context, const Features& pmu);

  std::uint64_t peek_uncounted(const Event& event) const override;
  void pause() override;
  void stop(Event& event) override;
  void prepare(Events running, const Plan& plan, const std::string& task) override;
  void start(Event& event) override;
  void resume() override;
  bool minds_context_switches() const override { return lbr_.minds_context_switches(); }
  void handle_pmi(const InterruptFrame& frame) override;

 private:
  RegisterNumber counter_register(unsigned counter) const override;
  void write_control(const Event& event, bool enabled);
  void write_extra_register(const Event& event);
  unsigned serve(std::uint64_t status, const InterruptFrame& frame);

  // PEBS.
  std::uint64_t pebs_bits(const Event& event) const;
  /// What a record takes off its counter: the period, or 0 if that is too long for the hardware.
  std::uint64_t auto_reload(const Event& event) const;
  std::uint64_t precise_progress(const Event& event, std::uint64_t value) const;
  void update_precise(Event& event);
  void drain_pebs(const LbrStack& lbr, Cycle cycle);

  LbrDriver lbr_;
  DebugStoreDriver debug_store_;
  bool enabled_ = false;
  std::uint64_t fixed_control_ = 0;
  std::uint64_t pebs_enable_ = 0;
  /// By counter: records drained, and not yet in the event's count.
  std::array<std::uint64_t, arch::x86::PebsEnable::counters.width> uncounted_records_{};
};

}  // namespace pmusim::driver::x86
