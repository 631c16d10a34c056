// The core's part, for a model that has only ports and a clock.
#pragma once

#include "firmware.hpp"
#include "workloads.hpp"

namespace pmusim::bench {

/// The register bus in one cycle.
struct Access {
  bool kernel = false;
  bool read = false;
  bool write = false;
  RegisterNumber number = 0;
  std::uint64_t value = 0;
};

/// `Ports` is a model just out of reset. It can `drive` a `Step` or an `Access` and `clock` one
/// cycle, and then gives `pmi` and `data`.
template <class Ports>
class Testbench {
 public:
  explicit Testbench(Ports& ports) : ports_(ports) {}

  Outcome run(const Dense& workload, const Timed& timed) {
    return run(Dense::period, timed, [&] {
      for (std::uint32_t pass = 0; pass < Dense::passes; ++pass) {
        for (const Step& step : workload.steps) cycle(step);
      }
    });
  }

  Outcome run(const Loop& loop, const Timed& timed) {
    return run(Loop::period, timed, [&] {
      for (std::uint64_t outer = 0; outer < loop.outer; ++outer) {
        execute(loop.head);
        for (std::uint64_t inner = 0; inner < loop.inner; ++inner) execute(loop.body);
        execute(loop.tail);
      }
    });
  }

  std::uint64_t read(RegisterNumber number) {
    access({.kernel = true, .read = true, .number = number});
    return ports_.data();
  }
  void write(RegisterNumber number, std::uint64_t value) {
    access({.kernel = true, .write = true, .number = number, .value = value});
  }
  std::uint64_t pmis() const { return pmis_; }

 private:
  Outcome run(Cycle period, const Timed& timed, const std::function<void()>& work) {
    period_ = period;
    start(*this, period);
    timed(work);
    return stop(*this);
  }

  void execute(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      for (std::uint32_t n = 0; n < step.cycles; ++n) cycle(step);
    }
  }

  void cycle(const Step& step) {
    ports_.drive(step);
    ports_.clock();
    if (!ports_.pmi()) return;
    ++pmis_;
    serve_pmi(*this, period_);
  }

  void access(const Access& access) {
    ports_.drive(Step{});
    ports_.drive(access);
    ports_.clock();
    ports_.drive(Access{});
  }

  Ports& ports_;
  Cycle period_ = 0;
  std::uint64_t pmis_ = 0;
};

}  // namespace pmusim::bench
