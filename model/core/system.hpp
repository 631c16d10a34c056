// One whole simulated machine: our core, its memory and its PMU.
#pragma once

#include <memory>
#include <optional>

#include "model/core/core.hpp"
#include "model/core/firmware_port.hpp"
#include "model/core/memory.hpp"
#include "model/cpus/registry.hpp"

namespace pmusim::model {

struct SystemOptions {
  std::optional<Timing> timing{};  ///< The CPU's own, unless given.
  Engine engine = Engine::skip;
  RunLimits limits{};
  /// For a workload whose signals were numbered before the machine was made.
  std::optional<SignalTable> signals{};
};

class System {
 public:
  explicit System(std::shared_ptr<const PmuDescription> cpu, const SystemOptions& options = {});

  Device& device() { return device_; }
  const Device& device() const { return device_; }
  Core& core() { return core_; }
  const Core& core() const { return core_; }
  Memory& memory() { return memory_; }
  arch::Cpu& firmware_port() { return port_; }

  const PmuDescription& cpu() const { return device_.cpu(); }
  const Hardware& hardware() const { return device_.hardware(); }
  SignalBus& signals() { return device_.signals(); }
  const SignalBus& signals() const { return device_.signals(); }

 private:
  Memory memory_;
  Device device_;
  Core core_;
  FirmwarePort port_;
};

}  // namespace pmusim::model
