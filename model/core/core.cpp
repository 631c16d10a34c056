// The core's work, and the passing of time.
#include "model/core/core.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/core/batch_slice.hpp"

namespace pmusim::model {

Core::Core(const CpuModel& cpu, Environment& environment, Board& board, const Timing& timing,
           const RunLimits& limits)
    : cpu_(cpu), environment_(environment), board_(board), timing_(timing), budget_(limits) {
  last_.ip = ip_;
}

Cycle Core::horizon() const {
  return std::min({next_visit_, budget_.limits().cycles,
                   pmi_line_ ? never : environment_.pending.next_due(),
                   timer_due_ > now() ? timer_due_ : never});
}

Core::Calm Core::calm(std::optional<Mode> mode) const {
  if (board_.engine() == Engine::step || in_handler_ || horizon() <= now()) return {};
  return {std::min(horizon() - now() - 1, budget_.steps_before_check()),
          board_.hardware().headroom(mode.value_or(default_mode()))};
}

void Core::settle() {
  next_visit_ = never;
  for (Observer* observer : environment_.journal.observers()) observer->on_settled(now());
  for (const Observer* observer : environment_.journal.observers()) {
    next_visit_ = std::min(next_visit_, std::max(observer->next_visit(now()), now() + 1));
  }
}

void Core::finish() { settle(); }

void Core::announce(Happening happening) {
  environment_.journal.add(std::move(happening));
  deliver_news();
}

void Core::deliver_news() {
  if (!pmi_line_ && environment_.pending.next_due() <= now()) {
    pmi_line_ = board_.sample_pmi();
    last_.pmi = pmi_line_;
    next_visit_ = now();
  }
  if (environment_.journal.has_news()) {
    next_visit_ = now();
    environment_.journal.deliver(now());
  }
}

/// Runs `span` up to the first cycle at which the core or an observer has something to do.
Cycle Core::advance(const Span& span) {
  Cycle limit = std::min(span.cycles, horizon() - now());
  if (limit == 0) budget_.fail_cycles();
  if (board_.engine() == Engine::skip) {
    budget_.spend();
  } else {
    constexpr Cycle cycles_between_limit_checks = 65536;
    if (!span.halted) budget_.reserve(std::min(span.cycles, budget_.limits().cycles - now()));
    limit = std::min(limit, cycles_between_limit_checks);
  }
  const Cycle cycles = board_.advance(span, limit);
  if (board_.engine() == Engine::step) budget_.spend(cycles);
  return cycles;
}

/// Takes in that the first `cycles` of `span` have run.
void Core::end_cycles(const Span& span, Cycle cycles) {
  ip_ = span.ip_after(cycles);
  mode_ = span.branches.empty() ? span.mode : span.to_mode;
  last_ = {.ip = ip_,
           .mode = static_cast<std::uint64_t>(span.mode),
           .halted = span.halted,
           .in_handler = in_handler_,
           .pmi = pmi_line_,
           .routine = routine_};
}

/// Runs a steady span as far as `advance` does, and leaves the rest in it.
void Core::retire(Span& span, std::span<const SignalLevel> levels) {
  if (next_visit_ <= now()) settle();
  environment_.signals.present(span, levels);
  const Cycle cycles = advance(span);
  end_cycles(span, cycles);
  environment_.signals.withdraw(levels, cycles);
  span.cycles -= cycles;
  span.ip = ip_;
}

void Core::jump(Address ip) {
  ip_ = ip;
  ++jumps_;
}

void Core::execute(const Work& work) {
  if (work.ip) jump(*work.ip);
  BatchBranch branch;
  Span span = span_of(work, work.mode.value_or(default_mode()), ip_, branch);

  while (span.cycles > 0) {
    if (code_.wants(ip_)) note_code(span, work.signals);
    const Cycle start = now();
    retire(span, work.signals);
    if (!in_handler_) environment_.workload_cycles += now() - start;
    if (work.branch && branch.taken) {
      ++jumps_;
      code_.note_target(ip_);
    }
    deliver_news();
    take_interrupts();
  }
}

void Core::note_code(const Span& span, std::span<const SignalLevel> levels) {
  std::uint64_t instructions = 1;
  for (const auto& [signal, value] : levels) {
    if (signal == Signal::instructions) instructions = value;
  }
  code_.note(span.ip, span.cycles * instructions, span.length);
}

void Core::execute(const Batch& batch) {
  BatchSlice slice(batch, batch.mode.value_or(default_mode()));
  if (batch.ip) jump(*batch.ip);
  if (!batch.branches.empty() || !batch.addresses.empty()) ++jumps_;
  while (slice.next(ip_)) {
    Span& span = slice.span();
    while (span.cycles > 0) {
      if (next_visit_ <= now()) settle();
      environment_.signals.present(span, slice.lanes());
      const Cycle cycles = advance(span);
      end_cycles(span, cycles);
      const Span presented = span;
      span.drop(cycles);
      environment_.signals.withdraw(presented, slice.lanes(), cycles);
      if (!in_handler_) environment_.workload_cycles += cycles;
      deliver_news();
      take_interrupts();
    }
  }
}

void Core::halt(Cycle cycles, std::optional<Mode> mode) {
  Span span{.cycles = cycles, .mode = mode.value_or(default_mode()), .halted = true, .ip = ip_};
  const std::uint64_t interrupts_before = interrupts_;
  while (span.cycles > 0 && interrupts_ == interrupts_before) {
    const Cycle start = now();
    retire(span, {});
    if (!in_handler_) environment_.workload_cycles += now() - start;
    deliver_news();
    take_interrupts();
  }
}

}  // namespace pmusim::model
