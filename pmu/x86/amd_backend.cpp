#include "pmu/x86/amd_backend.hpp"

namespace pmusim::driver::x86 {

namespace msr = arch::x86::msr;

AmdBackend::AmdBackend(const BackendContext& context, const Features& pmu)
    : X86Backend(context, pmu) {
  cpu_.write(msr::lvtpc, arch::x86::Lvtpc::nmi);
}

RegisterNumber AmdBackend::counter_register(unsigned counter) const {
  return pmu_.amd_paired_bank ? msr::amd_pair0 + 2 * counter + 1 : msr::amd_counter0 + counter;
}

void AmdBackend::write_select(const Event& event, bool enabled) {
  const unsigned counter = event.slot->counter;
  cpu_.write(pmu_.amd_paired_bank ? msr::amd_pair0 + 2 * counter : msr::amd_select0 + counter,
             select_for(event) | arch::x86::EventSelect::enable.when(enabled));
}

void AmdBackend::pause() {
  for (const Event* event : active_) {
    if (event != nullptr) write_select(*event, false);
  }
}

void AmdBackend::resume() {
  for (const Event* event : active_) {
    if (event != nullptr) write_select(*event, true);
  }
}

void AmdBackend::start(Event& event) {
  reload(event);
  active_[event.slot->counter] = &event;
}

void AmdBackend::stop(Event& event) {
  if (!is_active(event)) return;
  const unsigned counter = event.slot->counter;
  write_select(event, false);
  active_[counter] = nullptr;
  // Its PMI may be on its way, and can arrive during the very read that would tell us so.
  stopping_ = true;
  const bool overflowed = has_overflowed(update(event));
  stopping_ = false;
  if (!overflowed) return;
  expect_empty_pmis(1, pmu_.general);
  cpu_.write(counter_register(counter), 0);
}

void AmdBackend::handle_pmi(const InterruptFrame& frame) {
  cpu_.write(msr::lvtpc, arch::x86::Lvtpc::nmi);
  unsigned causes = 0;
  for (Event* event : active_) {
    if (event == nullptr || !has_overflowed(update(*event))) continue;
    ++causes;
    if (reload(*event) &&
        !context_.deliver(*event, {.cycle = frame.cycle, .ip = frame.ip, .mode = frame.mode})) {
      stop(*event);
    }
  }
  if (causes == 0 && stopping_) causes = 1;
  claim(causes, pmu_.general);
}

}  // namespace pmusim::driver::x86
