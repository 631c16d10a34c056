// pmusim itself, through its public API.
#include <deque>
#include <numeric>

#include "firmware.hpp"
#include "model/arch/power4.hpp"
#include "model/core/system.hpp"
#include "pmusim/driver.hpp"
#include "pmusim/machine.hpp"
#include "step_work.hpp"

namespace pmusim::bench {
namespace {

class WorkList {
 public:
  explicit WorkList(const std::vector<Step>& steps) {
    for (const Step& step : steps) works_.push_back(owners_.emplace_back().of(step));
  }
  std::span<const Work> works() const { return works_; }

 private:
  std::deque<StepWork> owners_;
  std::vector<Work> works_;
};

void in_batches(Machine& machine, std::span<const SignalLane> lanes) {
  const Batch batch{.cycles = Dense::pass_cycles,
                    .ip = dense().steps.front().ip,
                    .lanes = lanes,
                    .branches = dense().branches};
  for (std::uint32_t pass = 0; pass < Dense::passes; ++pass) machine.run_batch(batch);
}

void dense_in_batches(Machine& machine) {
  std::array<SignalLane, driven_signals.size()> lanes;
  for (std::size_t n = 0; n < lanes.size(); ++n) lanes[n] = {driven_signals[n], dense().lanes[n]};
  in_batches(machine, lanes);
}

void dense_by_cycle(Machine& machine) {
  StepWork work;
  for (std::uint32_t pass = 0; pass < Dense::passes; ++pass) {
    for (const Step& step : dense().steps) machine.run(work.of(step));
  }
}

void dense_by_watched_cycle(Machine& machine) {
  StepWork work;
  for (std::uint32_t pass = 0; pass < Dense::passes; ++pass) {
    for (const Step& step : dense().steps) {
      machine.run(work.of(step));
      benchmark::DoNotOptimize(machine.peek(msr::pmc0));
    }
  }
}

void add_skylake(const Workload& workload, const std::string& name, Cycle period,
                 std::function<void(Machine&)> work, Engine engine = Engine::skip) {
  measure(workload, name, [=, work = std::move(work)](const Timed& timed) {
    Machine machine("skylake", {.timing = one_clock_accesses, .engine = engine});
    machine.on_pmi([&](const InterruptFrame&) { serve_pmi(machine, period); });
    start(machine, period);
    timed([&] { work(machine); });
    return stop(machine);
  });
}

/// `Machine::repeat` takes a flat list, so this nests loops on the core, as a scenario does.
class NestingSkylake {
 public:
  Outcome run(const Loop& loop, const Timed& timed) {
    const WorkList head(loop.head), body(loop.body), tail(loop.tail);
    core_.set_handler([&](const InterruptFrame&) { serve_pmi(*this, Loop::period); });
    start(*this, Loop::period);
    timed([&] {
      core_.repeat(loop.outer, [&] {
        execute(head);
        core_.repeat(loop.inner, [&] { execute(body); });
        execute(tail);
      });
    });
    return stop(*this);
  }

  std::uint64_t read(RegisterNumber number) { return core_.read({.number = number}).value(); }
  void write(RegisterNumber number, std::uint64_t value) { core_.write(number, value); }
  std::uint64_t pmis() const { return core_.device().pmis(); }

 private:
  void execute(const WorkList& list) {
    for (const Work& work : list.works()) core_.execute(work);
  }

  model::System system_{model::describe_cpu({"skylake"}), {.timing = one_clock_accesses}};
  model::Core& core_ = system_.core();
};

/// The loop again, 100 times as long, and sampled by our driver with the whole LBR.
void add_sampled(const Loop& loop) {
  constexpr std::uint64_t times = 100;
  const Cycle cycles = times * loop.workload().cycles;
  measure({"sampled", cycles, cycles / Loop::period}, "pmusim", [&loop](const Timed& timed) {
    Machine machine("skylake");
    Driver driver(machine);
    const EventId event = driver.open("cycles:u", {.period = Loop::period, .branches = {"any"}});
    driver.enable({event});
    const WorkList body(loop.body);
    timed([&] { machine.repeat(times * loop.inner, body.works()); });
    machine.run(1000);  // For the last PMI.
    Outcome outcome;
    for (const EventSample& sample : driver.take_samples(event))
      outcome.pmis += sample.branches.size() == lbr_depth;
    return outcome;
  });
}

void add_steady(const std::string& name, std::uint64_t pmis, Cycle period) {
  // The handler's last cycle counts towards the next period, so half a period is to spare.
  const Cycle cycles = pmis * period + period / 2;
  add_skylake({name, cycles, pmis}, "pmusim", period, [cycles](Machine& machine) {
    machine.run(cycles, {{Signal::instructions, 2}, {Signal::llc_misses, 1}});
  });
}

/// PMC1 counts cycles and interrupts, PMC5 adds two wires, and PMC8 counts instructions.
Outcome run_power4(const Timed& timed) {
  namespace spr = arch::power4::spr;
  using arch::power4::Mmcr0, arch::power4::Mmcra, arch::power4::Mmcrs, arch::power4::Pmc,
      arch::power4::Select;
  struct Input {
    unsigned pmc, select;
    std::uint64_t wire;
    std::size_t lane;
  };
  constexpr std::array<Input, 8> inputs{{{1, Select::first_lane, 0x100, 1},
                                         {2, Select::first_lane, 0x110, 2},
                                         {3, Select::first_lane + 1, 0x111, 3},
                                         {4, Select::add, 0x103, 1},
                                         {4, Select::add, 0x107, 2},
                                         {5, Select::second_lane, 0x120, 3},
                                         {6, Select::second_lane, 0x130, 1},
                                         {7, Select::direct1, 0x8001, 0}}};
  Machine machine("power4", {.timing = one_clock_accesses});
  Mmcrs mmcrs{.mmcr0 = Select::field(0).holding(Select::cycles) | Mmcr0::freeze_kernel.mask() |
                       Mmcr0::interrupt.mask() | Mmcr0::pmc1_condition.mask(),
              .mmcra = Mmcra::pmc8_select_bit0.mask()};
  std::vector<SignalLane> lanes;
  std::deque<std::vector<std::uint8_t>> copies;  // So that no two wires share cache lines.
  for (const auto& [pmc, select, wire, lane] : inputs) {
    (Select::in_mmcr0(pmc) ? mmcrs.mmcr0 : mmcrs.mmcr1) |= Select::field(pmc).holding(select);
    lanes.push_back({machine.signal(wire), copies.emplace_back(dense().lanes[lane])});
  }
  const auto arm_pmc1 = [&](const InterruptFrame& = {}) {
    machine.write(spr::pmc1, Pmc::negative.mask() - Dense::period);
    machine.write(spr::mmcr0, mmcrs.mmcr0);
  };
  machine.on_pmi(arm_pmc1);
  machine.write(spr::mmcr1, mmcrs.mmcr1);
  machine.write(spr::mmcra, mmcrs.mmcra);
  arm_pmc1();
  timed([&] { in_batches(machine, lanes); });

  // POWER4 has no rival here, so its counters are held to the sums of their lanes.
  Outcome outcome{.pmis = machine.pmis()};
  Outcome sums{.pmis = Dense::workload().pmis};
  for (const auto& [pmc, select, wire, lane] : inputs) {
    const std::vector<std::uint8_t>& values = dense().lanes[lane];
    outcome.registers[spr::pmc1 + pmc] = machine.peek(spr::pmc1 + pmc);
    sums.registers[spr::pmc1 + pmc] +=
        Dense::passes * std::accumulate(values.begin(), values.end(), std::uint64_t{0});
  }
  expect("power4", "the sums of the lanes", sums);
  return outcome;
}

}  // namespace

void add_product() {
  const Workload workload = Dense::workload();
  add_skylake(workload, "batches", Dense::period, dense_in_batches);
  add_skylake(workload, "calls", Dense::period, dense_by_cycle);
  add_skylake(workload, "watched_calls", Dense::period, dense_by_watched_cycle);
  add_skylake(workload, "step", Dense::period, dense_in_batches, Engine::step);
  add_skylake(workload, "step_calls", Dense::period, dense_by_cycle, Engine::step);
  add_skylake(workload, "vcd", Dense::period, [](Machine& machine) {
    machine.record_vcd("/dev/null", 0, 2 * Dense::cycles);
    dense_in_batches(machine);
  });
  measure({"power4", workload.cycles, workload.pmis}, "batches", run_power4);

  const auto& [flat, nested] = loops();
  add_skylake(flat.workload(), "pmusim", Loop::period, [&loop = flat](Machine& machine) {
    machine.repeat(loop.inner, WorkList(loop.body).works());
  });
  measure(nested.workload(), "pmusim",
          [&loop = nested](const Timed& timed) { return NestingSkylake().run(loop, timed); });

  add_sampled(flat);

  add_steady("steady", 1000, 100'000);
  add_steady("steady_more_cycles", 1000, 100'000'000'000);
  add_steady("steady_more_pmis", 10'000, 100'000);
}

}  // namespace pmusim::bench
