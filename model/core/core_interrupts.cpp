// How the core takes PMIs and timer interrupts.
#include <utility>

#include "model/core/core.hpp"

namespace pmusim::model {
namespace {

/// The timer's handler, as an offset into the kernel's text.
constexpr Address timer_vector = 0x400;

/// Set while it lives, so that a handler that throws leaves the core outside it.
class Raised {
 public:
  explicit Raised(bool& flag) : flag_(flag) { flag_ = true; }
  ~Raised() { flag_ = false; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;

 private:
  bool& flag_;
};

}  // namespace

void Core::set_timer(Cycle period, std::function<void()> action) {
  timer_period_ = period;
  timer_due_ = (now() / period + 1) * period;
  timer_action_ = std::move(action);
}

void Core::serve_interrupts() {
  while (!in_handler_) {
    if (pmi_line_) {
      take_pmi();
    } else if (now() >= timer_due_ && timer_may_strike()) {
      take_timer();
    } else {
      return;
    }
  }
}

void Core::run_interrupt(const InterruptFrame& frame, Address vector, std::string_view name,
                         const std::function<void()>& body) {
  budget_.spend();
  ++interrupts_;
  const std::uint64_t interrupted_routine = std::exchange(routine_, routine_number(name));
  spend_overhead({.cycles = timing_.interrupt_entry,
                  .retires = false,
                  .branch = Branch{.kind = BranchKind::far, .to = vector}});
  ip_ = vector;
  mode_ = Mode::kernel;
  body();
  spend_overhead(
      {.cycles = timing_.interrupt_return,
       .branch = Branch{.kind = BranchKind::far, .to = frame.ip, .to_mode = frame.mode}});
  if (timing_.interrupt_return != 0) code_.note_target(frame.ip);
  ip_ = frame.ip;
  mode_ = frame.mode;
  routine_ = interrupted_routine;
}

void Core::take_pmi() {
  const Cycle progress = environment_.workload_cycles;
  if (std::exchange(workload_cycles_at_pmi_, progress) != progress) storm_pmis_ = 0;
  if (++storm_pmis_ > budget_.limits().storm_pmis) budget_.fail_storm();

  const InterruptFrame frame{now(), ip_, mode_};
  environment_.pending.take(now());
  pmi_line_ = board_.sample_pmi();
  ++pmis_;
  board_.hardware().on_interrupt(frame);
  {
    const Raised handling(in_handler_);
    announce(happening::PmiTaken{frame});
    run_interrupt(frame, cpu_.interrupt_vector, "pmi", [&] {
      if (handler_) handler_(frame);
    });
  }
  announce(happening::PmiReturned{});
}

void Core::take_timer() {
  {
    const Raised handling(in_timer_);
    run_interrupt({now(), ip_, mode_}, cpu_.kernel_text + timer_vector, "timer", [&] {
      take_interrupts();
      timer_action_();
    });
    take_interrupts();
  }
  // Ticks that fell inside this one are dropped, so the workload always gets a cycle.
  timer_due_ = (now() / timer_period_ + 1) * timer_period_;
}

}  // namespace pmusim::model
