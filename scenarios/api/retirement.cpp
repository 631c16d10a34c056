#include "scenarios/api/retirement.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/arch/text.hpp"
#include "model/core/batch_slice.hpp"
#include "model/core/run_limits.hpp"

namespace pmusim::api {
namespace {

using model::Span;
using sc_core::sc_time;

/// What is left of a batch from one of its cycles on.
struct BatchTail {
  BatchTail(const Batch& whole, std::uint32_t first) : batch(whole) {
    if (first == 0) return;
    if (first > whole.cycles) throw std::invalid_argument("a batch cannot start after its end");
    const auto tail = [&](auto list) { return list.subspan(std::min<size_t>(first, list.size())); };
    for (const auto& [signal, values] : whole.lanes) lanes.push_back({signal, tail(values)});
    for (const BatchBranch& branch : whole.branches) {
      if (branch.cycle >= first) branches.emplace_back(branch).cycle -= first;
    }
    batch.cycles -= first;
    batch.lanes = lanes;
    batch.branches = branches;
    batch.addresses = tail(whole.addresses);
  }

  std::vector<SignalLane> lanes;
  std::vector<BatchBranch> branches;
  Batch batch;
};

}  // namespace

Retirement::Retirement(const model::CpuModel& cpu, model::Environment& environment,
                       model::Hardware& hardware, TimedOutputs& outputs, const sc_time& period)
    : cpu_(cpu),
      environment_(environment),
      hardware_(hardware),
      outputs_(outputs),
      period_(period) {
  environment_.journal.attach(monitors_.emplace(cpu_, environment_));
}

void Retirement::publish(const sc_time& delay) {
  if (environment_.journal.has_news()) environment_.journal.deliver(environment_.now);
  outputs_.post(pmi_is_due(), delay);
}

Mode Retirement::mode_or_default(std::optional<Mode> mode) const {
  return mode.value_or(handling_ ? Mode::kernel : Mode::user);
}

Retirement::Stretch Retirement::begin(Cycle cycles, const sc_time& delay) const {
  const sc_time time_left = sc_core::sc_max_time() - sc_core::sc_time_stamp() - delay;
  if (cycles > model::longest_run - environment_.now ||
      (period_.value() != 0 && cycles > time_left.value() / period_.value())) {
    throw RunError(
        text::cat("the simulation has no time left for ", text::counted(cycles, "cycle")));
  }
  return {environment_.now, environment_.now + cycles, pmi_is_due()};
}

Cycle Retirement::room_in(const Stretch& stretch) const {
  const Cycle due = stretch.line_was_high ? model::never : environment_.pending.next_due();
  return std::min(stretch.end, due) - environment_.now;
}

void Retirement::end_cycles(const Span& span, Cycle cycles, sc_time& delay) {
  ip_ = span.ip_after(cycles);
  mode_ = span.branches.empty() ? span.mode : span.to_mode;
  if (!handling_) environment_.workload_cycles += cycles;
  delay += sc_time::from_value(period_.value() * cycles);
  publish(delay);
}

Retired Retirement::retire_steady(Span span, std::span<const SignalLevel> levels, sc_time& delay) {
  const Stretch stretch = begin(span.cycles, delay);
  while (const Cycle room = room_in(stretch)) {
    span.ip = ip_;
    environment_.signals.present(span, levels);
    const Cycle cycles = hardware_.advance(span, room);
    end_cycles(span, cycles, delay);
    environment_.signals.withdraw(levels, cycles);
    span.cycles -= cycles;
  }
  return {environment_.now - stretch.start, ip_, pmi_is_due()};
}

Retired Retirement::retire(const Work& work, sc_time& delay) {
  ip_ = work.ip.value_or(ip_);
  BatchBranch branch;
  return retire_steady(model::span_of(work, mode_or_default(work.mode), ip_, branch), work.signals,
                       delay);
}

Retired Retirement::halt(Cycle cycles, sc_time& delay) {
  return retire_steady({.cycles = cycles, .mode = mode_or_default({}), .halted = true}, {}, delay);
}

Retired Retirement::retire_batch(const Batch& batch, std::uint32_t first, sc_time& delay) {
  const BatchTail tail(batch, first);
  model::BatchSlice slice(tail.batch, mode_or_default(batch.mode));
  const Stretch stretch = begin(tail.batch.cycles, delay);
  ip_ = batch.ip.value_or(ip_);
  Span& span = slice.span();
  while (const Cycle room = room_in(stretch)) {
    if (span.cycles == 0) slice.next(ip_);
    environment_.signals.present(span, slice.lanes());
    const Cycle cycles = hardware_.advance(span, std::min(room, span.cycles));
    end_cycles(span, cycles, delay);
    const Span presented = span;
    span.drop(cycles);
    environment_.signals.withdraw(presented, slice.lanes(), cycles);
  }
  return {environment_.now - stretch.start, ip_, pmi_is_due()};
}

void Retirement::acknowledge_pmi(const sc_time& delay) {
  if (handling_) throw std::logic_error("PMIs do not nest: the last handler has not returned");
  if (!pmi_is_due()) throw std::logic_error("a PMI was acknowledged, but none is due");
  const InterruptFrame frame{environment_.now, ip_, mode_};
  handling_ = frame;
  environment_.pending.take(environment_.now);
  hardware_.on_interrupt(frame);
  environment_.journal.add(model::happening::PmiTaken{frame});
  ip_ = cpu_.interrupt_vector;
  publish(delay);
}

const InterruptFrame& Retirement::current_frame(std::string_view call) const {
  if (!handling_) throw std::logic_error(text::cat(call, " needs a PMI that was acknowledged"));
  return *handling_;
}

void Retirement::claim_pmi() {
  current_frame("claim_pmi");
  environment_.journal.add(model::happening::PmiClaimed{});
  environment_.journal.deliver(environment_.now);
}

void Retirement::return_from_pmi() {
  const InterruptFrame frame = current_frame("return_from_pmi");
  handling_.reset();
  ip_ = frame.ip;
  mode_ = frame.mode;
  environment_.journal.add(model::happening::PmiReturned{});
  environment_.journal.deliver(environment_.now);
}

void Retirement::reset() {
  warnings_before_reset_ = warnings();
  hardware_.reset();
  environment_.pending.take(model::never);
  handling_.reset();
  outputs_.cancel();
  publish(sc_core::SC_ZERO_TIME);
  monitors_.emplace(cpu_, environment_);
}

std::vector<Warning> Retirement::warnings() const {
  std::vector<Warning> all = warnings_before_reset_;
  for (Warning& warning : monitors_->warnings()) all.push_back(std::move(warning));
  return all;
}

}  // namespace pmusim::api
