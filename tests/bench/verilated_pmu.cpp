// pmu.sv as Verilator compiles it: once without tracing, which would slow it, and once with.
#include <Vpmu.h>
#include <Vtraced.h>
#include <verilated_vcd_c.h>

#include <type_traits>

#include "testbench.hpp"

namespace pmusim::bench {
namespace {

template <class Model>
class VerilatedPorts {
 public:
  VerilatedPorts() {
    if constexpr (traced) {
      context_.traceEverOn(true);
      model_.trace(&vcd_, 1);
      vcd_.open("/dev/null");
    }
    model_.reset = 1;
    clock();
    model_.reset = 0;
  }

  void drive(const Step& step) {
    model_.instructions = step.signals[0];
    model_.uops_issued = step.signals[1];
    model_.uops_executed = step.signals[2];
    model_.llc_misses = step.signals[3];
    model_.branch = step.branch;
    model_.kind = static_cast<CData>(step.kind);
    model_.taken = step.taken;
    model_.mispredicted = step.mispredicted;
    model_.ip = step.ip;
    model_.target = step.to;
  }

  void drive(const Access& access) {
    model_.kernel = access.kernel;
    model_.read = access.read;
    model_.write = access.write;
    model_.address = static_cast<SData>(access.number);
    model_.write_data = access.value;
  }

  void clock() {
    model_.clk = 0;
    model_.eval();
    model_.clk = 1;
    model_.eval();
    if constexpr (traced) vcd_.dump(cycle_++);
  }

  bool pmi() const { return model_.pmi != 0; }
  std::uint64_t data() const { return model_.read_data; }

 private:
  static constexpr bool traced = std::is_same_v<Model, Vtraced>;

  VerilatedContext context_;
  Model model_{&context_};
  VerilatedVcdC vcd_;
  Cycle cycle_ = 0;
};

template <class Model, class Stimulus>
void add(const Stimulus& stimulus, const std::string& name) {
  measure(stimulus.workload(), name, [&stimulus](const Timed& timed) {
    VerilatedPorts<Model> ports;
    return Testbench(ports).run(stimulus, timed);
  });
}

}  // namespace

void add_verilator() {
  add<Vpmu>(dense(), "verilator");
  add<Vtraced>(dense(), "verilator_vcd");
  for (const Loop& loop : loops()) add<Vpmu>(loop, "verilator");
}

}  // namespace pmusim::bench
