#include "model/core/system.hpp"

namespace pmusim::model {

System::System(std::shared_ptr<const CpuModel> cpu, const SystemOptions& options)
    : cpu_(std::move(cpu)),
      environment_(options.signals ? *options.signals : SignalTable(*cpu_),
                   options.timing.value_or(cpu_->default_timing).pmi_latency),
      board_(*cpu_, environment_, options.engine, options.interposer),
      core_(*cpu_, environment_, board_, options.timing.value_or(cpu_->default_timing),
            options.limits),
      monitors_(*cpu_, environment_),
      port_(*cpu_, environment_, board_.hardware(), core_) {
  environment_.journal.attach(monitors_);
}

void System::watch(Observer& observer) {
  environment_.journal.attach(observer);
  core_.revisit();
  port_.set_watched();
}

Probes System::probes() const {
  Probes probes;
  core_.add_probes(probes);
  hardware().add_probes(probes);
  return probes;
}

}  // namespace pmusim::model
