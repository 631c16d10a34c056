#include <tlm_utils/simple_initiator_socket.h>

#include "model/arch/text.hpp"
#include "model/core/pmu_module.hpp"
#include "model/core/run_limits.hpp"
#include "pmusim/systemc.hpp"
#include "scenarios/api/lookup.hpp"
#include "scenarios/api/retirement.hpp"

namespace pmusim {
namespace {

using model::BusAddress;
using sc_core::sc_time;

static_assert(rdpmc_address(7) == BusAddress{BusAddress::Space::rdpmc, 7}.packed() &&
              cpuid_address(7) == BusAddress{BusAddress::Space::cpuid, 7}.packed());

Cycle pmi_latency(const model::CpuModel& cpu, const PmuOptions& options) {
  const Cycle latency = options.pmi_latency.value_or(cpu.default_timing.pmi_latency);
  api::check_latency(latency);
  return latency;
}

}  // namespace

class Pmu::State : public sc_core::sc_module, public tlm::tlm_fw_transport_if<> {
 public:
  State(const sc_core::sc_module_name& name, Pmu& ports,
        std::shared_ptr<const model::CpuModel> described, const PmuOptions& options)
      : sc_module(name),
        cpu(std::move(described)),
        environment(model::SignalTable(*cpu), pmi_latency(*cpu, options)),
        hardware(cpu->build("pmu", *cpu, environment)),
        retirement(*cpu, environment, *hardware, outputs, options.period),
        reset_(ports.reset) {
    bank_.bind(hardware->socket());
    hardware->pmi.bind(untimed_pmi_);
    outputs.pmi.bind(ports.pmi);
    ports.registers.bind(*this);
    ports.retirement.bind(retirement);
    SC_METHOD(on_reset);
    sensitive << reset_.pos();
    dont_initialize();
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) override {
    if (reset_.read()) {
      payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
      return;
    }
    bank_->b_transport(payload, delay);
    retirement.publish(delay);
  }

  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override {
    const unsigned bytes = bank_->transport_dbg(payload);
    if (payload.is_write()) retirement.publish(sc_core::SC_ZERO_TIME);
    return bytes;
  }

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                     sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }

  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }

  std::shared_ptr<const model::CpuModel> cpu;
  model::Environment environment;
  std::unique_ptr<model::PmuModule> hardware;
  api::TimedOutputs outputs{"outputs"};
  api::Retirement retirement;

 private:
  SC_HAS_PROCESS(State);
  void on_reset() { retirement.reset(); }

  sc_core::sc_in<bool>& reset_;
  tlm_utils::simple_initiator_socket<State, 64> bank_{"bank"};
  /// The hardware's own line can show only its latest state, which may lie in the kernel's future.
  sc_core::sc_signal<bool> untimed_pmi_{"untimed_pmi"};
};

Pmu::Pmu(const sc_core::sc_module_name& name, std::string_view cpu, const PmuOptions& options)
    : sc_module(name),
      state_(std::make_unique<State>(
          "model", *this, model::describe_cpu({std::string(cpu), options.smt, options.model}),
          options)) {
  const auto refuse = [this](Address /*address*/, auto... /*value*/) -> std::uint64_t {
    throw RunError(text::cat(this->name(), " needs its debug store; call connect_memory"));
  };
  connect_memory(refuse, refuse);
}

Pmu::~Pmu() = default;

void Pmu::connect_memory(std::function<std::uint64_t(Address)> load,
                         std::function<void(Address, std::uint64_t)> store) {
  if (!load || !store) throw std::invalid_argument("connect_memory needs both a load and a store");
  state_->environment.memory.redirect(std::move(load), std::move(store));
}

Signal Pmu::signal(std::string_view name) {
  return api::find_signal(*state_->cpu, state_->environment.signals, name);
}

RegisterNumber Pmu::register_number(std::string_view name) const {
  return api::find_register(*state_->cpu, name);
}

Cycle Pmu::now() const { return state_->environment.now; }
std::vector<Warning> Pmu::warnings() const { return state_->retirement.warnings(); }

std::uint64_t Pmu::total(Signal signal) const {
  return api::total(state_->environment.signals, signal);
}

void sc_trace(sc_core::sc_trace_file* file, const Pmu& pmu, const std::string& name) {
  if (file == nullptr) return;
  model::Probes probes;
  pmu.state_->hardware->add_probes(probes);
  pmu.state_->outputs.trace(file, probes, name);
}

}  // namespace pmusim
