#include "plain_pmu.hpp"

#include <deque>

#include "testbench.hpp"

namespace pmusim::bench {
namespace {

/// The modules, and a thread that plays the core. SystemC elaborates once, so each run resets it.
class PlainPorts : public sc_core::sc_module {
 public:
  explicit PlainPorts(const sc_core::sc_module_name& name) : sc_module(name) {
    for (unsigned n = 0; n < plain::counters; ++n) {
      counters_.emplace_back(sc_core::sc_gen_unique_name("counter"), wires_, n);
    }
    SC_THREAD(play);
    sensitive << wires_.clock.negedge_event();
  }

  Outcome run(std::function<Outcome()> job) {
    job_ = std::move(job);
    sc_core::sc_start();
    return outcome_;
  }

  void drive(const Step& step) {
    wires_.instructions = step.signals[0];
    wires_.uops_issued = step.signals[1];
    wires_.uops_executed = step.signals[2];
    wires_.llc_misses = step.signals[3];
    wires_.branch = step.branch;
    wires_.kind = static_cast<unsigned>(step.kind);
    wires_.taken = step.taken;
    wires_.mispredicted = step.mispredicted;
    wires_.ip = step.ip;
    wires_.target = step.to;
  }

  void drive(const Access& access) {
    wires_.kernel = access.kernel;
    wires_.read = access.read;
    wires_.write = access.write;
    wires_.address = access.number;
    wires_.write_data = access.value;
  }

  /// Returns once the falling edge's results have settled.
  void clock() {
    wait();
    wait(sc_core::SC_ZERO_TIME);
  }

  bool pmi() const { return wires_.pmi; }
  std::uint64_t data() const {
    std::uint64_t data = 0;
    for (const auto& wire : wires_.read_data) data |= wire.read();
    return data;
  }

 private:
  SC_HAS_PROCESS(PlainPorts);

  void play() {
    for (;;) {
      wires_.reset = true;
      clock();
      wires_.reset = false;
      outcome_ = job_();
      sc_core::sc_pause();
      clock();
    }
  }

  plain::Wires wires_;
  std::deque<plain::Counter> counters_;
  plain::Lbr lbr_{"lbr", wires_};
  plain::Control control_{"control", wires_};
  std::function<Outcome()> job_;
  Outcome outcome_;
};

}  // namespace

void add_plain_systemc() {
  static PlainPorts ports("plain");
  measure(Dense::workload(), "systemc", [](const Timed& timed) {
    return ports.run([&] { return Testbench(ports).run(dense(), timed); });
  });
}

}  // namespace pmusim::bench
