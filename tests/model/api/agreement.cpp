// `Machine`, `Device`, `Pmu` and `ClockedPmu` are clients of one device, and must agree.
//
// A machine runs a random program, and so says in which cycle each PMI is taken. The other three
// are then given the same cycles, by a CPU written here.
#include <gmock/gmock.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "model/device/board/simulation_context.hpp"
#include "pmusim/device.hpp"
#include "pmusim/machine.hpp"
#include "pmusim/systemc.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim {
namespace {

using sc_core::sc_signal;
using sc_core::sc_time;

constexpr Cycle write_cycles = 3;

/// A write, if it has a register; otherwise work.
struct Step {
  std::optional<RegisterNumber> number{};
  std::uint64_t value = 0;
  Cycle cycles = 1;
  Mode mode = Mode::user;
  Address ip = 0;
  std::uint8_t instructions = 1;
  std::optional<Branch> branch{};
};

struct Program {
  std::string cpu;
  Cycle latency = 0;
  std::vector<Step> steps{};
  std::vector<Step> handler{};
};

struct Outcome {
  std::vector<Cycle> pmis;
  std::map<std::string, std::uint64_t> registers;
  std::vector<std::string> warnings;
};

void add_warnings(Outcome& outcome, const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) outcome.warnings.push_back(warning.message);
}

Program random_program(std::string_view cpu, test::Dice& dice) {
  const Device device(cpu);
  std::map<std::string, RegisterDescription> has;
  for (const RegisterDescription& each : device.registers()) has[each.name] = each;
  const auto write = [&](const std::string& name, std::uint64_t value) {
    return Step{has.at(name).number, value};
  };
  const auto write_number = [](RegisterNumber number, std::uint64_t value) {
    return Step{number, value};
  };

  // Counter 0 counts cycles and interrupts, and can be set to overflow after `left` of them.
  std::function<Step(std::uint64_t left)> load;
  std::vector<Step> start;
  if (has.contains("MMCR0")) {
    load = [&](std::uint64_t left) { return write("PMC1", 0x80000000 - left); };
    start = {write("MMCR0", 0x04008700)};
  } else if (has.contains("IA32_PMC0")) {
    load = [&](std::uint64_t left) { return write("IA32_PMC0", -left); };
    start = {write("IA32_PERFEVTSEL0", 0x53003c), write("IA32_PERF_GLOBAL_CTRL", 1),
             write("IA32_DEBUGCTL", 0x801), write("IA32_PERF_GLOBAL_OVF_CTRL", 1),
             write_number(0x834, 0x400)};
  } else {
    load = [&](std::uint64_t left) { return write_number(0xc0010004, -left & 0xffffffffffff); };
    start = {write_number(0xc0010000, 0x530076), write_number(0x834, 0x400)};
  }

  Program program{std::string(cpu), dice.between(0, 12), start, start};
  program.handler.insert(program.handler.begin(), load(200));
  for (int count = 0; count < 40; ++count) {
    Step step{.mode = dice.pick({Mode::user, Mode::kernel}),
              .ip = 0x1000 * dice.between(1, 9),
              .instructions = static_cast<std::uint8_t>(dice.between(1, 3))};
    if (dice.one_in(3)) {
      // The counter overflows in, before or after the second write.
      program.steps.push_back(load(dice.between(1, 2 * write_cycles)));
      step = load(dice.between(1, 60));
    } else if (dice.one_in(2)) {
      step.branch = {dice.pick({BranchKind::cond, BranchKind::call, BranchKind::ret}),
                     0x100 * dice.between(1, 99), true, dice.one_in(4), step.mode};
    } else {
      step.cycles = dice.between(1, 30);
    }
    program.steps.push_back(step);
  }
  return program;
}

Outcome on_machine(const Program& program) {
  Machine machine(program.cpu, {.timing = Timing{.pmi_latency = program.latency,
                                                 .register_write = write_cycles}});
  const auto perform = [&](const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      const std::array levels{SignalLevel{Signal::instructions, step.instructions}};
      if (step.number) {
        machine.write(*step.number, step.value);
      } else {
        machine.run({step.cycles, step.mode, step.ip, 4, levels, step.branch});
      }
    }
  };
  Outcome outcome;
  machine.on_pmi([&](const InterruptFrame& frame) {
    outcome.pmis.push_back(frame.cycle);
    perform(program.handler);
  });
  perform(program.steps);
  for (const auto& each : Device(program.cpu).registers()) {
    outcome.registers[each.name] = machine.peek(each.number);
  }
  add_warnings(outcome, machine.warnings());
  return outcome;
}

/// A CPU with the machine's timing, around any PMU.
class OutsideCpu {
 public:
  virtual ~OutsideCpu() = default;

  Outcome run(const Program& program) {
    perform(program, program.steps, false);
    for (const auto& each : Device(program.cpu).registers()) {
      outcome_.registers[each.name] = peek(each.number);
    }
    add_warnings(outcome_, warnings());
    return outcome_;
  }

 private:
  /// Returns the cycles that it ran.
  virtual Cycle retire(const Work& work) = 0;
  virtual void write(RegisterNumber number, std::uint64_t value) = 0;
  virtual bool pmi() = 0;
  virtual void enter_handler() = 0;
  virtual void leave_handler() = 0;
  virtual std::uint64_t peek(RegisterNumber number) = 0;
  virtual std::vector<Warning> warnings() = 0;

  void perform(const Program& program, const std::vector<Step>& steps, bool in_handler) {
    for (Step step : steps) {
      const std::array levels{SignalLevel{Signal::instructions, step.instructions}};
      while (step.cycles > 0) {
        if (step.number) {
          write(*step.number, step.value);
          now_ += write_cycles;
          step.cycles = 0;
        } else {
          const Cycle done = retire({step.cycles, step.mode, step.ip, 4, levels, step.branch});
          now_ += done;
          step.cycles -= done;
          step.ip += done * step.instructions * 4;
        }
        while (!in_handler && pmi()) {
          outcome_.pmis.push_back(now_);
          enter_handler();
          perform(program, program.handler, true);
          leave_handler();
        }
      }
    }
  }

  Outcome outcome_;
  Cycle now_ = 0;
};

class OnDevice : public OutsideCpu {
 public:
  explicit OnDevice(const Program& program)
      : device_(program.cpu, {.pmi_latency = program.latency}) {}

 private:
  Cycle retire(const Work& work) override { return device_.retire(work).cycles; }
  void write(RegisterNumber number, std::uint64_t value) override {
    EXPECT_TRUE(
        device_.write(number, value, {.cycles = write_cycles, .mode = Mode::kernel, .length = 0}));
  }
  bool pmi() override { return device_.pmi(); }
  void enter_handler() override { device_.take_pmi(); }
  void leave_handler() override { device_.return_from_pmi(); }
  std::uint64_t peek(RegisterNumber number) override { return device_.peek(number).value(); }
  std::vector<Warning> warnings() override { return device_.warnings(); }

  Device device_;
};

/// A kernel of its own, and signals for the ports of a module in it.
class InKernel {
 protected:
  template <class Port>
  sc_signal<typename Port::data_type>& wire(Port& port) {
    const auto signal = std::make_shared<sc_signal<typename Port::data_type>>();
    wires_.push_back(signal);
    port.bind(*signal);
    return *signal;
  }

  static std::uint64_t debug_read(Pmu& pmu, RegisterNumber number) {
    std::uint64_t value = 0;
    tlm::tlm_generic_payload payload;
    payload.set_read();
    payload.set_address(number);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    EXPECT_EQ(pmu.registers.get_base_export()->transport_dbg(payload), sizeof value);
    return value;
  }

 private:
  model::SimulationContext context_;
  model::SimulationContext::Scope scope_{context_};
  std::vector<std::shared_ptr<void>> wires_;
};

class OnPmu : public OutsideCpu, InKernel {
 public:
  explicit OnPmu(const Program& program)
      : pmu_("pmu", program.cpu, {.pmi_latency = program.latency}) {
    initiator_.bus.bind(pmu_.registers);
    wire(pmu_.pmi);
    wire(pmu_.reset);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }

 private:
  struct Initiator : sc_core::sc_module {
    explicit Initiator(const sc_core::sc_module_name& name) : sc_module(name) {}
    tlm_utils::simple_initiator_socket<Initiator, 64> bus{"bus"};
  };

  Cycle retire(const Work& work) override { return pmu_.retirement->retire(work, delay_).cycles; }
  void write(RegisterNumber number, std::uint64_t value) override {
    EXPECT_TRUE(pmu_.write(number, value, write_cycles, delay_));
  }
  bool pmi() override { return pmu_.retirement->halt(0, delay_).pmi; }
  void enter_handler() override { pmu_.retirement->acknowledge_pmi(delay_); }
  void leave_handler() override { pmu_.retirement->return_from_pmi(); }
  std::uint64_t peek(RegisterNumber number) override { return debug_read(pmu_, number); }
  std::vector<Warning> warnings() override { return pmu_.warnings(); }

  Initiator initiator_{"cpu"};
  Pmu pmu_;
  sc_time delay_;
};

class OnPins : public OutsideCpu, InKernel {
 public:
  explicit OnPins(const Program& program)
      : pins_("pins", program.cpu, {"instructions"}, {.pmi_latency = program.latency}) {
    for (auto* unused : {&pins_.reset, &pins_.halted, &pins_.read, &pins_.in_handler})
      wire(*unused);
    wire(pins_.read_data);
    wire(pins_.branch_taken) = true;
  }

 private:
  void tick() {
    for (const bool level : {false, true}) {
      clock_ = level;
      sc_core::sc_start(1, sc_core::SC_NS);
    }
  }

  Cycle retire(const Work& work) override {
    kernel_ = work.mode == Mode::kernel;
    to_kernel_ = work.mode == Mode::kernel;
    next_ip_ = *work.ip;
    ip_ = next_ip_;
    instructions_ = work.signals[0].value;
    next_ip_ += Address{4} * work.signals[0].value;
    branch_ = work.branch.has_value();
    if (work.branch) {
      kind_ = static_cast<std::uint8_t>(work.branch->kind);
      to_ = next_ip_ = work.branch->to;
      mispredicted_ = work.branch->mispredicted;
    }
    tick();
    return 1;
  }
  void write(RegisterNumber number, std::uint64_t value) override {
    kernel_ = true;
    branch_ = false;
    instructions_ = 0;
    ip_ = next_ip_;
    address_ = number;
    data_ = value;
    for (Cycle cycle = 1; cycle <= write_cycles; ++cycle) {
      write_ = cycle == write_cycles;
      tick();
    }
    write_ = false;
    EXPECT_FALSE(fault_.read());
  }
  bool pmi() override { return pmi_.read(); }
  // The pin would need a cycle between two handlers, which a machine does not take.
  void enter_handler() override { pins_.pmu().retirement->acknowledge_pmi(sc_core::SC_ZERO_TIME); }
  void leave_handler() override { pins_.pmu().retirement->return_from_pmi(); }
  std::uint64_t peek(RegisterNumber number) override { return debug_read(pins_.pmu(), number); }
  std::vector<Warning> warnings() override { return pins_.pmu().warnings(); }

  ClockedPmu pins_;
  Address next_ip_ = 0x400000;
  sc_signal<bool>& clock_ = wire(pins_.clock);
  sc_signal<bool>& kernel_ = wire(pins_.kernel);
  sc_signal<bool>& branch_ = wire(pins_.branch);
  sc_signal<bool>& to_kernel_ = wire(pins_.branch_to_kernel);
  sc_signal<bool>& mispredicted_ = wire(pins_.branch_mispredicted);
  sc_signal<bool>& write_ = wire(pins_.write);
  sc_signal<bool>& fault_ = wire(pins_.fault);
  sc_signal<bool>& pmi_ = wire(pins_.pmi);

  sc_signal<std::uint64_t>& ip_ = wire(pins_.ip);
  sc_signal<std::uint64_t>& to_ = wire(pins_.branch_to);
  sc_signal<std::uint64_t>& address_ = wire(pins_.address);
  sc_signal<std::uint64_t>& data_ = wire(pins_.write_data);
  sc_signal<std::uint8_t>& kind_ = wire(pins_.branch_kind);
  sc_signal<std::uint8_t>& instructions_ = wire(pins_.signals[0]);
};

void expect_same(const char* client, const Outcome& seen, const Outcome& expected) {
  EXPECT_EQ(seen.pmis, expected.pmis) << client;
  EXPECT_EQ(seen.registers, expected.registers) << client;
  EXPECT_EQ(seen.warnings, expected.warnings) << client;
}

TEST(Clients, AgreeOnEveryCpu) {
  for (const std::string_view cpu : cpu_names()) {
    std::size_t pmis = 0;
    for (std::uint64_t seed = 1; seed <= 5; ++seed) {
      SCOPED_TRACE(testing::Message() << cpu << ", seed " << seed);
      test::Dice dice(seed);
      const Program program = random_program(cpu, dice);
      const Outcome expected = on_machine(program);
      pmis += expected.pmis.size();
      expect_same("Device", OnDevice(program).run(program), expected);
      expect_same("Pmu", OnPmu(program).run(program), expected);
      expect_same("ClockedPmu", OnPins(program).run(program), expected);
      if (HasFailure()) return;
    }
    EXPECT_GT(pmis, 5U) << cpu;
  }
}

}  // namespace
}  // namespace pmusim
