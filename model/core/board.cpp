#include "model/core/board.hpp"

#include <exception>
#include <utility>

#include "model/core/board_wires.hpp"
#include "model/core/pmu_module.hpp"

namespace pmusim::model {

class Board::Top : public sc_core::sc_module, private tlm::tlm_bw_transport_if<> {
 public:
  Top(const sc_core::sc_module_name& name, const CpuModel& cpu, Environment& environment,
      Engine engine, const Interposer& interposer)
      : sc_module(name), environment_(environment), pmu_(cpu.build("pmu", cpu, environment)) {
    bus_.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
    pmu_->pmi.bind(pmi_);
    if (interposer) {
      BoardWires wires{bus_, pmu_->socket(), pmi_};
      interposed_ = interposer(wires);
    } else {
      bus_.bind(pmu_->socket());
    }
    if (engine == Engine::step) {
      // A rising edge ends each cycle.
      clock_ = std::make_unique<sc_core::sc_clock>("clock", period_, 0.5, period_);
      SC_METHOD(on_clock);
      sensitive << clock_->posedge_event();
      dont_initialize();
    }
  }

  PmuModule& pmu() { return *pmu_; }

  bool transport(tlm::tlm_command command, BusAddress address, void* data, unsigned size) {
    catch_up();
    payload_.set_command(command);
    payload_.set_address(address.packed());
    payload_.set_data_ptr(static_cast<unsigned char*>(data));
    payload_.set_data_length(size);
    payload_.set_streaming_width(size);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    bus_->b_transport(payload_, delay);
    return payload_.is_response_ok();
  }

  bool sample_pmi() {
    catch_up();
    pmu_->update_pmi();
    while (sc_core::sc_pending_activity_at_current_time()) sc_core::sc_start(sc_core::SC_ZERO_TIME);
    return pmi_.read();
  }

  Cycle clock_through(const Span& span, Cycle limit) {
    const Cycle start = environment_.now;
    remaining_ = span;
    stop_at_ = start + limit;
    sc_core::sc_start();
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    return environment_.now - start;
  }

 private:
  SC_HAS_PROCESS(Top);

  void catch_up() {
    const sc_dt::uint64 behind =
        environment_.now * period_.value() - sc_core::sc_time_stamp().value();
    if (behind != 0) sc_core::sc_start(sc_core::sc_time::from_value(behind));
  }

  void on_clock() {
    try {
      remaining_.drop(pmu_->advance(remaining_, 1));
    } catch (...) {
      error_ = std::current_exception();  // The kernel would turn it into an sc_report.
    }
    if (error_ || environment_.now == stop_at_ || environment_.journal.has_news()) {
      sc_core::sc_pause();
    }
  }

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  Environment& environment_;
  const sc_core::sc_time period_{1, sc_core::SC_NS};
  tlm::tlm_initiator_socket<64> bus_{"bus"};
  sc_core::sc_signal<bool> pmi_{"pmi"};
  std::unique_ptr<PmuModule> pmu_;
  std::shared_ptr<void> interposed_;
  std::unique_ptr<sc_core::sc_clock> clock_;
  tlm::tlm_generic_payload payload_;

  Span remaining_;
  Cycle stop_at_ = 0;
  std::exception_ptr error_;
};

Board::Board(const CpuModel& cpu, Environment& environment, Engine engine,
             const Interposer& interposer)
    : engine_(engine) {
  const SimulationContext::Scope scope(context_);
  top_ = std::make_unique<Top>("machine", cpu, environment, engine, interposer);
  hardware_ = &top_->pmu();
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
}

Board::~Board() {
  const SimulationContext::Scope scope(context_);
  top_.reset();
}

std::optional<std::uint64_t> Board::read(BusAddress address) {
  const SimulationContext::Scope scope(context_);
  std::uint64_t value = 0;
  if (!top_->transport(tlm::TLM_READ_COMMAND, address, &value, sizeof value)) return std::nullopt;
  return value;
}

bool Board::write(RegisterNumber number, std::uint64_t value) {
  const SimulationContext::Scope scope(context_);
  return top_->transport(tlm::TLM_WRITE_COMMAND, {.number = number}, &value, sizeof value);
}

std::optional<CpuidResult> Board::cpuid(std::uint32_t leaf) {
  const SimulationContext::Scope scope(context_);
  CpuidResult result;
  const BusAddress address{BusAddress::Space::cpuid, leaf};
  if (!top_->transport(tlm::TLM_READ_COMMAND, address, &result, sizeof result)) return std::nullopt;
  return result;
}

bool Board::sample_pmi() {
  const SimulationContext::Scope scope(context_);
  return top_->sample_pmi();
}

Cycle Board::clock_through(const Span& span, Cycle limit) {
  const SimulationContext::Scope scope(context_);
  return top_->clock_through(span, limit);
}

}  // namespace pmusim::model
