// A program of release 1.0, which passes each kind of value across the library's boundary.
#include <pmusim/pmusim.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cstdlib>
#include <iostream>
#include <pmusim/machine.hpp>
#include <pmusim/systemc.hpp>

namespace {

using pmusim::Signal;

void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "broken: " << what << '\n';
  std::exit(1);
}

void use_machine() {
  pmusim::Machine machine("haswell",
                          {.timing = pmusim::Timing{.pmi_latency = 7}, .max_cycles = 5000});
  pmusim::InterruptFrame seen;
  machine.on_pmi([&](const pmusim::InterruptFrame& frame) { seen = frame; });
  machine.write(0x834, 0x400);
  machine.write("IA32_PMC0", -100ULL);
  machine.write("IA32_PERFEVTSEL0", 0x5100c0);
  machine.repeat(20, {{.cycles = 9}, {.branch = pmusim::Branch{.to = 0x400000}}});
  require(seen.cycle == 107 && seen.ip == 0x400000 + 7 * 4, "the PMI's frame");
  require(machine.total(Signal::branches) == 20, "a loop's branches");
  require(machine.warnings().at(0).kind == "unacknowledged-overflow", "a warning");

  const std::uint8_t values[] = {1, 2, 3};
  const pmusim::SignalLane lanes[] = {{machine.signal("llc_misses"), values}};
  machine.run_batch({.cycles = 3, .lanes = lanes});
  require(machine.total(Signal::llc_misses) == 6, "a batch");

  int caught = 0;
  try {
    machine.read(0x1234);
  } catch (const pmusim::Fault&) {
    ++caught;
  }
  try {
    machine.run(5000);
  } catch (const pmusim::RunError&) {
    ++caught;
  }
  require(caught == 2, "exceptions");
}

void use_c() {
  pmusim_options options = pmusim_default_options("amd-fam10h");
  options.register_write = 11;
  pmusim_machine* machine = pmusim_create(&options);
  pmusim_write(machine, 0xc0010000, 0x4100c0);
  pmusim_run(machine, PMUSIM_USER, 50);
  std::uint64_t count = 0;
  pmusim_peek(machine, 0xc0010004, &count);
  require(count == 50 && pmusim_now(machine) == 61 && pmusim_error(machine) == nullptr, "C");
  pmusim_destroy(machine);
}

struct Platform : sc_core::sc_module {
  explicit Platform(const sc_core::sc_module_name& name) : sc_module(name) {
    bus.bind(pmu.registers);
    pmu.pmi.bind(pmi);
    pmu.reset.bind(low);

    for (auto* pin : {&pins.reset, &pins.halted, &pins.kernel, &pins.branch, &pins.branch_to_kernel,
                      &pins.branch_taken, &pins.branch_mispredicted, &pins.read, &pins.write,
                      &pins.in_handler}) {
      pin->bind(low);
    }
    for (auto* pin : {&pins.ip, &pins.branch_to, &pins.address, &pins.write_data}) pin->bind(zero);
    pins.clock.bind(clock);
    pins.branch_kind.bind(two);
    pins.signals[0].bind(two);
    pins.read_data.bind(read_data);
    pins.fault.bind(fault);
    pins.pmi.bind(pins_pmi);
  }

  pmusim::Pmu pmu{"pmu", "skylake", {.period = sc_core::sc_time(2, sc_core::SC_NS)}};
  pmusim::ClockedPmu pins{"pins", "power4", {"instructions"}};
  tlm_utils::simple_initiator_socket<Platform, 64> bus{"bus"};
  sc_core::sc_clock clock{"clock", 1, sc_core::SC_NS, 0.5, 0.5, sc_core::SC_NS};
  sc_core::sc_signal<bool> pmi, pins_pmi, fault, low;
  sc_core::sc_signal<std::uint64_t> zero, read_data;
  sc_core::sc_signal<std::uint8_t> two{"two", 2};
};

void use_systemc() {
  Platform platform("platform");
  sc_core::sc_start(10, sc_core::SC_NS);
  require(platform.pins.pmu().total(Signal::instructions) == 20, "the pins");
  sc_core::sc_time delay;
  const pmusim::Retired done = platform.pmu.retirement->retire({.cycles = 5, .ip = 0x100}, delay);
  require(done.cycles == 5 && done.ip == 0x114 && delay == sc_core::sc_time(10, sc_core::SC_NS),
          "the retirement interface");
}

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  use_machine();
  use_c();
  use_systemc();
  return 0;
}
