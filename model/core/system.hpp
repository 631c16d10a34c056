// One whole simulated machine: a core, its PMU, and the monitors.
#pragma once

#include <memory>
#include <optional>

#include "model/core/core.hpp"
#include "model/core/firmware_port.hpp"
#include "model/core/monitors.hpp"

namespace pmusim::model {

struct SystemOptions {
  std::optional<Timing> timing{};  ///< The CPU's own, unless given.
  Engine engine = Engine::skip;
  RunLimits limits{};
  /// For a workload whose signals were numbered before the machine was made.
  std::optional<SignalTable> signals{};
  Interposer interposer{};
};

class System {
 public:
  explicit System(std::shared_ptr<const CpuModel> cpu, const SystemOptions& options = {});

  const CpuModel& cpu() const { return *cpu_; }
  Core& core() { return core_; }
  const Core& core() const { return core_; }
  const Hardware& hardware() const { return board_.hardware(); }
  SignalBus& signals() { return environment_.signals; }
  const SignalBus& signals() const { return environment_.signals; }
  Memory& memory() { return environment_.memory; }
  arch::Cpu& firmware_port() { return port_; }
  std::vector<Warning> warnings() const { return monitors_.warnings(); }

  /// `observer` must live for as long as the machine runs.
  void watch(Observer& observer);
  Probes probes() const;

 private:
  std::shared_ptr<const CpuModel> cpu_;
  Environment environment_;
  Board board_;
  Core core_;
  Monitors monitors_;
  FirmwarePort port_;
};

}  // namespace pmusim::model
