// One simulation with three PMUs: two under loosely timed cores, and one on pins.
#include <tlm_utils/simple_initiator_socket.h>

#include <pmusim/systemc.hpp>

using sc_core::sc_module_name;
using sc_core::sc_signal;
using sc_core::sc_time;

namespace {

constexpr std::uint32_t pmc0 = 0xc1, select0 = 0x186, acknowledge = 0x390, lvtpc = 0x834;
constexpr std::uint64_t sample_user_instructions = 0x5100c0;

/// Runs 10,500 instructions, and takes a sample at every 1,000th.
class Core : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Core, 64> msrs{"msrs"};
  sc_core::sc_port<pmusim::RetireInterface> retirement{"retirement"};
  unsigned samples = 0;

  SC_CTOR(Core) { SC_THREAD(run); }

 private:
  void run() {
    wrmsr(lvtpc, 0x400);
    wrmsr(pmc0, -1000ULL);
    wrmsr(select0, sample_user_instructions);
    pmusim::Work work{.cycles = 10'500, .ip = 0x401000};
    while (work.cycles > 0) {
      const pmusim::Retired done = retirement->retire(work, ahead_);
      work.cycles -= done.cycles;
      work.ip = done.ip;
      if (done.pmi) take_pmi();
    }
    wait(ahead_);
  }

  void take_pmi() {
    retirement->acknowledge_pmi(ahead_);
    ++samples;
    wrmsr(pmc0, access(tlm::TLM_READ_COMMAND, pmc0, 0) - 1000);
    wrmsr(acknowledge, 1);
    wrmsr(lvtpc, 0x400);
    retirement->return_from_pmi();
  }

  void wrmsr(std::uint32_t number, std::uint64_t value) {
    retirement->retire({.cycles = 40, .mode = pmusim::Mode::kernel}, ahead_);
    access(tlm::TLM_WRITE_COMMAND, number, value);
  }

  std::uint64_t access(tlm::tlm_command command, std::uint32_t number, std::uint64_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(number);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(8);
    payload.set_streaming_width(8);
    msrs->b_transport(payload, ahead_);
    if (payload.is_response_error()) SC_REPORT_ERROR(name(), "#GP");
    return value;
  }

  sc_time ahead_;
};

struct Socket : sc_core::sc_module {
  Core core{"core"};
  pmusim::Pmu pmu;
  sc_signal<bool> pmi{"pmi"}, reset{"reset"};

  Socket(const sc_module_name& name, const char* cpu, const pmusim::PmuOptions& options)
      : sc_module(name), pmu("pmu", cpu, options) {
    core.msrs.bind(pmu.registers);
    core.retirement.bind(pmu.retirement);
    pmu.pmi.bind(pmi);
    pmu.reset.bind(reset);
  }
};

/// Programs an AMD counter through the pins, and counts 100 cycles of 3 instructions.
struct PinBench : sc_core::sc_module {
  pmusim::ClockedPmu pmu{"pmu", "amd-fam15h", {"instructions"}};
  sc_core::sc_clock clock{"clock", 1, sc_core::SC_NS};
  sc_signal<bool> low{"low"}, read{"read"}, write{"write"}, fault{"fault"}, pmi{"pmi"};
  sc_signal<std::uint64_t> zero{"zero"}, address{"address"}, in{"in"}, out{"out"};
  sc_signal<std::uint8_t> kind{"kind"}, instructions{"instructions"};

  SC_CTOR(PinBench) {
    for (auto* unused : {&pmu.reset, &pmu.halted, &pmu.kernel, &pmu.in_handler, &pmu.branch,
                         &pmu.branch_taken, &pmu.branch_mispredicted, &pmu.branch_to_kernel}) {
      unused->bind(low);
    }
    pmu.ip(zero);
    pmu.branch_to(zero);
    pmu.branch_kind(kind);
    pmu.clock(clock);
    pmu.signals[0](instructions);
    pmu.read(read);
    pmu.write(write);
    pmu.address(address);
    pmu.write_data(in);
    pmu.read_data(out);
    pmu.fault(fault);
    pmu.pmi(pmi);
    SC_CTHREAD(run, clock);
  }

  void run() {
    write = true;
    address = 0xc0010200;
    in = 0x4100c0;
    wait();
    write = false;
    instructions = 3;
    wait(100);
    read = true;
    address = 0xc0010201;
    wait();
    read = false;
  }
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  Socket big("big", "skylake", {.period = sc_time(250, sc_core::SC_PS)});
  Socket little("little", "silvermont", {.pmi_latency = 5});
  PinBench bench("bench");

  sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file("platform");
  sc_trace(file, big.pmu, "big");
  sc_trace(file, bench.pmu.pmu(), "pins");
  sc_core::sc_start(20, sc_core::SC_US);
  sc_core::sc_close_vcd_trace_file(file);

  bool passed = bench.out.read() == 300;
  std::cout << "bench: " << bench.out.read() << " instructions\n";
  for (const Socket* socket : {&big, &little}) {
    std::cout << socket->name() << ": " << socket->core.samples << " samples\n";
    passed = passed && socket->core.samples == 10 && socket->pmu.warnings().empty();
  }
  return passed ? 0 : 1;
}
