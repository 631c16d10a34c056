#include "workloads.hpp"

#include <random>

namespace pmusim::bench {
namespace {

Dense make_dense() {
  std::mt19937_64 random(1);
  const auto below = [&](unsigned bound) { return static_cast<std::uint8_t>(random() % bound); };
  Dense made;
  Address ip = 0x400000;
  for (std::uint32_t cycle = 0; cycle < Dense::pass_cycles; ++cycle) {
    Step step{.signals = {below(5), below(5), below(7), below(2)}, .ip = ip};
    if (cycle % 5 == 4) {
      step.signals[0] = 1;
      step.branch = true;
      step.kind = below(2) == 0 ? BranchKind::cond : static_cast<BranchKind>(below(6));
      step.taken = step.kind != BranchKind::cond || below(2) == 0;
      step.mispredicted = below(16) == 0;
      step.to = 0x400000 + random() % 0x10000 * 4;
      made.branches.push_back({cycle, step.kind, step.taken, step.mispredicted, 4, ip, step.to});
    }
    ip = step.branch && step.taken ? step.to : ip + Address{4} * step.signals[0];
    made.steps.push_back(step);
    for (std::size_t n = 0; n < made.lanes.size(); ++n) made.lanes[n].push_back(step.signals[n]);
  }
  return made;
}

/// Ten cycles, with a branch in every fifth.
std::vector<Step> loop_body() {
  return {{.signals = {2, 3, 3, 0}, .cycles = 4, .ip = 0x401000},
          {.branch = true, .taken = false, .ip = 0x401020, .to = 0x401800},
          {.signals = {0, 0, 0, 1}, .cycles = 4, .ip = 0x401024},
          {.branch = true, .ip = 0x401024, .to = 0x401000}};
}

Cycle cycles_of(const std::vector<Step>& steps) {
  Cycle cycles = 0;
  for (const Step& step : steps) cycles += step.cycles;
  return cycles;
}

}  // namespace

Workload Loop::workload() const {
  const Cycle cycles = outer * (cycles_of(head) + inner * cycles_of(body) + cycles_of(tail));
  return {name, cycles, cycles / period};
}

const Dense& dense() {
  static const Dense workload = make_dense();
  return workload;
}

const std::array<Loop, 2>& loops() {
  static const std::array workloads{
      Loop{.name = "loop", .inner = 420'000, .body = loop_body()},
      Loop{.name = "nested",
           .outer = 4200,
           .inner = 100,
           .head = {{.signals = {3, 4, 2, 0}, .cycles = 4, .ip = 0x400000},
                    {.branch = true, .kind = BranchKind::call, .ip = 0x400030, .to = 0x401000}},
           .body = loop_body(),
           .tail = {{.branch = true, .kind = BranchKind::ret, .ip = 0x401000, .to = 0x400034},
                    {.branch = true, .mispredicted = true, .ip = 0x400034, .to = 0x400000}}}};
  return workloads;
}

}  // namespace pmusim::bench
