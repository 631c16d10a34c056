// Starting and stopping events, and the PMI handler.
#include "pmu/x86/intel_backend.hpp"

#include <algorithm>

namespace pmusim::driver::x86 {
namespace {

using arch::x86::EventSelect;
using arch::x86::FixedControl;
using arch::x86::Global;
using arch::x86::Lvtpc;
using arch::x86::PebsEnable;
namespace msr = arch::x86::msr;

constexpr unsigned most_handler_rounds = 100;

}  // namespace

IntelBackend::IntelBackend(const BackendContext& context, const Features& pmu)
    : X86Backend(context, pmu), lbr_(context, pmu_), debug_store_(context.cpu, pmu_) {
  cpu_.write(msr::global_control, 0);
  lbr_.boot();
  debug_store_.boot();
  cpu_.write(msr::lvtpc, Lvtpc::nmi);
}

RegisterNumber IntelBackend::counter_register(unsigned counter) const {
  if (is_fixed(counter)) return msr::fixed_counter0 + fixed_index(counter);
  return (pmu_.full_width_writes ? msr::full_width_pmc0 : msr::pmc0) + counter;
}

void IntelBackend::pause() {
  // First, or a PMI taken just after the write would turn everything on again.
  enabled_ = false;
  cpu_.write(msr::global_control, 0);
  if (pebs_enable_ != 0) cpu_.write(msr::pebs_enable, 0);
  lbr_.stop();
}

void IntelBackend::resume() {
  enabled_ = true;
  if (pebs_enable_ != 0) cpu_.write(msr::pebs_enable, pebs_enable_);
  lbr_.start();
  cpu_.write(msr::global_control, pmu_.counters());
}

void IntelBackend::prepare(Events running, const Plan& /*plan*/, const std::string& task) {
  lbr_.prepare(running, task);
}

void IntelBackend::write_control(const Event& event, bool enabled) {
  const unsigned counter = event.slot->counter;
  if (!is_fixed(counter)) {
    cpu_.write(msr::event_select0 + counter, select_for(event) | EventSelect::enable.when(enabled));
    return;
  }
  const std::uint64_t bits =
      FixedControl::user.when(event.modifiers().user) |
      FixedControl::kernel.when(event.modifiers().kernel) |
      FixedControl::any_thread.when(EventSelect::any_thread.in(event.slot->code)) |
      FixedControl::interrupt.mask();
  fixed_control_ =
      FixedControl::counter(fixed_index(counter)).replaced(fixed_control_, enabled ? bits : 0);
  cpu_.write(msr::fixed_control, fixed_control_);
}

void IntelBackend::write_extra_register(const Event& event) {
  const auto [code, value] = event.encoding;
  if (pmu_.traits.is_offcore(code)) {
    cpu_.write(msr::offcore_response0 + planner_.offcore_register(event.slot->code), value);
  } else if (pmu_.traits.is_load_latency(code)) {
    cpu_.write(msr::load_latency, value);
  }
}

void IntelBackend::start(Event& event) {
  const unsigned counter = event.slot->counter;
  reload(event);
  active_[counter] = &event;
  if (event.modifiers().precise != 0) {
    if (needs_fix_up(pmu_, event)) cpu_.keep_instruction_lengths();
    debug_store_.set_reset_value(counter, (0 - auto_reload(event)) & pmu_.counter_mask());
    pebs_enable_ |= pebs_bits(event);
  }
  write_extra_register(event);
  write_control(event, true);
}

void IntelBackend::stop(Event& event) {
  if (!is_active(event)) return;
  write_control(event, false);
  const bool precise = event.modifiers().precise != 0;
  if (precise) {
    if (!debug_store_.is_empty()) drain_pebs(lbr_.read(), cpu_.now());
    pebs_enable_ &= ~pebs_bits(event);
    if (enabled_) cpu_.write(msr::pebs_enable, pebs_enable_);
  }
  active_[event.slot->counter] = nullptr;
  if (precise) {
    update_precise(event);
  } else {
    update(event);
  }
}

/// Returns how many causes `status` holds.
unsigned IntelBackend::serve(std::uint64_t status, const InterruptFrame& frame) {
  // Read the LBR first: on perfmon 4 the acknowledgement thaws it.
  const LbrStack lbr = lbr_.read();
  cpu_.write(msr::status_reset, status);

  // A PEBS counter's bit only says that it is armed.
  const CounterSet overflows = status & pmu_.counters() & ~PebsEnable::counters.of(pebs_enable_);
  auto causes = static_cast<std::size_t>(std::popcount(overflows));
  if (Global::pebs_threshold.in(status)) {
    // Every record asks for a PMI of its own, though they share one status bit.
    causes += std::max<std::size_t>(debug_store_.records().size(), 1);
    drain_pebs(lbr, frame.cycle);
  }
  for_each_counter(overflows, [&](unsigned counter) {
    Event* const event = active_[counter];
    if (event == nullptr) return;
    update(*event);
    if (!reload(*event)) return;
    Sample sample{.cycle = frame.cycle,
                  .ip = frame.ip,
                  .mode = frame.mode,
                  .branches = lbr_.filtered(lbr, *event)};
    if (!context_.deliver(*event, std::move(sample))) stop(*event);
  });
  return static_cast<unsigned>(causes);
}

void IntelBackend::handle_pmi(const InterruptFrame& frame) {
  const bool late_ack = pmu_.traits.late_ack;
  if (!late_ack) cpu_.write(msr::lvtpc, Lvtpc::nmi);
  cpu_.write(msr::global_control, 0);

  unsigned causes = 0;
  unsigned rounds = 0;
  while (const std::uint64_t status = cpu_.read(msr::global_status)) {
    if (++rounds > most_handler_rounds) {
      cpu_.announce(
          {.kind = arch::Decision::Kind::give_up,
           .text = "The handler gave up after 100 rounds, with IA32_PERF_GLOBAL_STATUS still set. "
                   "Find what keeps setting it."});
      break;
    }
    causes += serve(status, frame);
  }
  // LVTPC masks itself, so at most one more PMI can be on its way.
  claim(causes, 1);

  // Before the counters restart: an overflow that met the mask would be lost.
  if (late_ack) cpu_.write(msr::lvtpc, Lvtpc::nmi);
  if (!enabled_) return;
  lbr_.restart_after_pmi();
  cpu_.write(msr::global_control, pmu_.counters());
}

}  // namespace pmusim::driver::x86
