#include "model/core/system.hpp"

namespace pmusim::model {

System::System(std::shared_ptr<const PmuDescription> cpu, const SystemOptions& options)
    : device_(std::move(cpu),
              {.pmi_latency =
                   options.timing ? std::optional(options.timing->pmi_latency) : std::nullopt,
               .signals = options.signals,
               .board = {.engine = options.engine}}),
      core_(device_, options.timing.value_or(device_.cpu().default_timing), options.limits),
      port_(core_, memory_) {
  device_.connect(memory_);
}

}  // namespace pmusim::model
