#include "pmusim/machine.hpp"

#include <iostream>
#include <list>
#include <utility>

#include "model/api/lookup.hpp"
#include "model/arch/text.hpp"
#include "model/core/system.hpp"
#include "model/device/cycle_queue.hpp"
#include "model/observe/timeline.hpp"
#include "model/observe/vcd_writer.hpp"

namespace pmusim {
namespace {

using model::BusAddress;

static_assert(MachineOptions{}.max_cycles == model::RunLimits{}.cycles &&
              MachineOptions{}.max_steps == model::RunLimits{}.steps &&
              MachineOptions{}.max_storm == model::RunLimits{}.storm_pmis);

model::SystemOptions system_options(const MachineOptions& options) {
  const Timing timing = options.timing.value_or(Timing{});
  api::check_latency(std::max({timing.pmi_latency, timing.register_read, timing.register_write,
                               timing.interrupt_entry, timing.interrupt_return}));
  return {.timing = options.timing,
          .engine = options.engine,
          .limits = {.cycles = options.max_cycles,
                     .steps = options.max_steps,
                     .storm_pmis = options.max_storm,
                     .time = options.timeout,
                     .names = {"the option max_cycles", "the option max_steps",
                               "The option max_storm", "the option timeout"}}};
}

}  // namespace

class Machine::State {
  // First, so that it outlives the traces that watch it. Reach it through `system`.
  model::System system_;
  model::CycleQueue queue_{system_.device()};

 public:
  State(std::string_view cpu, const MachineOptions& options)
      : system_(model::describe_cpu({std::string(cpu), options.smt, options.model}),
                system_options(options)) {}

  model::System& system() {
    system_.core().budget().spend(queue_.flush());
    return system_;
  }

  // A caller may well ask these in every cycle, so they leave the queue alone.
  Cycle now() const { return queue_.now(); }
  std::uint64_t pmis() const { return system_.device().pmis(); }

  /// The core, for whatever would move it.
  model::Core& running() {
    if (stopped != nullptr) throw std::logic_error(stopped);
    return system().core();
  }

  void require_outside_handler(std::string_view call) const {
    if (system_.device().in_handler()) {
      throw std::logic_error(text::cat(call, " cannot be called from the PMI handler"));
    }
  }

  /// Ends an access as the core does, whether or not it faulted.
  void end_access(bool accepted, BusAddress address, std::optional<std::uint64_t> written = {}) {
    system().core().take_interrupts();
    if (!accepted) throw Fault(system().cpu().explain_fault(address, written));
  }

  std::uint64_t read(BusAddress address) {
    const auto value = running().read(address);
    end_access(value.has_value(), address);
    return *value;
  }

  void run(const Work& work) {
    if (stopped != nullptr) throw std::logic_error(stopped);
    if (queue_.offer(work)) return;
    model::Core& core = system_.core();
    core.budget().spend(queue_.drain());
    core.execute(work);
    queue_.follow(work, core.quiet_steps());
  }

  const char* stopped = nullptr;  ///< Why it may not run any more.
  std::list<model::VcdWriter> waveforms;
  std::list<model::Timeline> timelines;
};

std::vector<std::string_view> cpu_names() { return model::cpu_names(); }

Timing default_timing(std::string_view cpu) {
  return model::describe_cpu({std::string(cpu)})->default_timing;
}

Machine::Machine(std::string_view cpu, const MachineOptions& options)
    : state_(std::make_unique<State>(cpu, options)) {}

Machine::~Machine() {
  try {
    finish();
  } catch (const std::exception& error) {
    std::cerr << "pmusim: " << error.what() << '\n';
  }
}

std::uint64_t Machine::read(RegisterNumber number) { return state_->read({.number = number}); }

std::uint64_t Machine::rdpmc(std::uint32_t index) {
  return state_->read({BusAddress::Space::rdpmc, index});
}

void Machine::write(RegisterNumber number, std::uint64_t value) {
  state_->end_access(state_->running().write(number, value), {.number = number}, value);
}

CpuidResult Machine::cpuid(std::uint32_t leaf) {
  const auto result = state_->running().cpuid(leaf);
  state_->end_access(result.has_value(), {BusAddress::Space::cpuid, leaf});
  return *result;
}

std::uint64_t Machine::load(Address address) const {
  return state_->system().memory().load(address);
}

void Machine::store(Address address, std::uint64_t value) {
  state_->system().memory().store(address, value);
}

void Machine::on_pmi(Handler handler) {
  state_->require_outside_handler("on_pmi");
  state_->system().core().set_handler(
      [this, handler = std::move(handler)](const InterruptFrame& frame) {
        try {
          if (handler) handler(frame);
        } catch (...) {
          state_->stopped = "the machine cannot go on, since its PMI handler never returned";
          throw;
        }
      });
}

void Machine::claim() {
  model::Core& core = state_->running();
  if (!core.device().in_handler()) throw std::logic_error("only the PMI handler can claim a PMI");
  core.device().claim_pmi();
}

void Machine::run(const Work& work) { state_->run(work); }
void Machine::run_batch(const Batch& batch) { state_->running().execute(batch); }
void Machine::halt(Cycle cycles) { state_->running().halt(cycles); }

void Machine::repeat(std::uint64_t count, std::span<const Work> body) {
  model::Core& core = state_->running();
  core.repeat(count, [&core, &body] {
    for (const Work& work : body) core.execute(work);
  });
}

Signal Machine::signal(std::string_view name) {
  return api::find_signal(state_->system().cpu(), state_->system().signals(), name);
}

Signal Machine::signal(std::uint64_t code) {
  return api::find_signal(state_->system().cpu(), state_->system().signals(), code);
}

Cycle Machine::now() const { return state_->now(); }
Address Machine::ip() const { return state_->system().device().ip(); }
std::uint64_t Machine::pmis() const { return state_->pmis(); }
std::vector<Warning> Machine::warnings() const { return state_->system().device().warnings(); }

std::uint64_t Machine::total(Signal signal) const {
  return api::total(state_->system().signals(), signal);
}

std::uint64_t Machine::peek(RegisterNumber number) const {
  return api::peek(state_->system().cpu(), state_->system().hardware(), number);
}

RegisterNumber Machine::register_number(std::string_view name) const {
  return api::find_register(state_->system().cpu(), name);
}

void Machine::record_vcd(const std::string& path, Cycle first, Cycle last) {
  state_->running();
  if (first > last)
    throw std::invalid_argument("a waveform's window must not end before it starts");
  state_->waveforms.emplace_back(state_->system().device(), path, model::CycleWindow{first, last});
}

void Machine::print_timeline(std::ostream& out) {
  state_->timelines.emplace_back(state_->system().device(),
                                 [&out](std::string_view line) { out << line; });
}

void Machine::finish() {
  state_->require_outside_handler("finish");
  state_->system();  // The waveforms must see every cycle that has been handed over.
  state_->stopped = "the machine has finished";
  for (model::VcdWriter& waveform : std::exchange(state_->waveforms, {})) waveform.finish();
}

std::ostream& operator<<(std::ostream& out, const Warning& warning) {
  return out << text::cat("cycle ", warning.cycle, ": ", warning.kind, ": ", warning.message);
}

}  // namespace pmusim
