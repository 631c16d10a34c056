// The driver for AMD's counters, which have no global control and no status register.
#pragma once

#include "pmu/x86/x86_backend.hpp"

namespace pmusim::driver::x86 {

class AmdBackend final : public X86Backend {
 public:
  AmdBackend(const BackendContext& context, const Features& pmu);

  void pause() override;
  void stop(Event& event) override;
  void prepare(Events /*running*/, const Plan& /*plan*/, const std::string& /*task*/) override {}
  void start(Event& event) override;
  void resume() override;
  void handle_pmi(const InterruptFrame& frame) override;

 private:
  RegisterNumber counter_register(unsigned counter) const override;
  void write_select(const Event& event, bool enabled);
  /// Every preset has the top bit set, so one that is clear has wrapped.
  bool has_overflowed(std::uint64_t value) const { return !arch::Flag{pmu_.width - 1}.in(value); }

  bool stopping_ = false;
};

}  // namespace pmusim::driver::x86
