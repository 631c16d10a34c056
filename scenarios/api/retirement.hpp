// Feeds a PMU what somebody else's core retires. `model::Core` does the same for our own core, but
// takes the interrupts itself.
#pragma once

#include <optional>
#include <vector>

#include "model/core/environment.hpp"
#include "model/core/hardware.hpp"
#include "model/core/monitors.hpp"
#include "pmusim/systemc.hpp"
#include "scenarios/api/timed_outputs.hpp"

namespace pmusim::api {

class Retirement : public RetireInterface {
 public:
  Retirement(const model::CpuModel& cpu, model::Environment& environment, model::Hardware& hardware,
             TimedOutputs& outputs, const sc_core::sc_time& period);

  Retired retire(const Work& work, sc_core::sc_time& delay) override;
  Retired retire_batch(const Batch& batch, std::uint32_t first, sc_core::sc_time& delay) override;
  Retired halt(Cycle cycles, sc_core::sc_time& delay) override;
  void acknowledge_pmi(const sc_core::sc_time& delay) override;
  void claim_pmi() override;
  void return_from_pmi() override;

  /// Tells the monitors and the outputs what the hardware has just done.
  void publish(const sc_core::sc_time& delay);
  void reset();
  std::vector<Warning> warnings() const;

 private:
  /// Cycles are handed over up to `end`, or until the line rises.
  struct Stretch {
    Cycle start;
    Cycle end;
    bool line_was_high;
  };

  bool pmi_is_due() const { return environment_.pending.next_due() <= environment_.now; }
  Mode mode_or_default(std::optional<Mode> mode) const;
  Stretch begin(Cycle cycles, const sc_core::sc_time& delay) const;
  Cycle room_in(const Stretch& stretch) const;
  void end_cycles(const model::Span& span, Cycle cycles, sc_core::sc_time& delay);
  Retired retire_steady(model::Span span, std::span<const SignalLevel> levels,
                        sc_core::sc_time& delay);
  const InterruptFrame& current_frame(std::string_view call) const;

  const model::CpuModel& cpu_;
  model::Environment& environment_;
  model::Hardware& hardware_;
  TimedOutputs& outputs_;
  sc_core::sc_time period_;

  Address ip_ = 0x400000;
  Mode mode_ = Mode::user;
  std::optional<InterruptFrame> handling_;
  std::optional<model::Monitors> monitors_;  ///< Made anew, in the same place, at each reset.
  std::vector<Warning> warnings_before_reset_;
};

}  // namespace pmusim::api
