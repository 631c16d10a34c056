// Every fast path against single cycles, on randomly programmed PMUs of every x86 CPU.
#include <random>

#include "model/core/system.hpp"
#include "tests/model/x86/rig.hpp"

namespace pmusim::x86_test {
namespace {

class Bench {
 public:
  Bench(const Chip& hardware, unsigned seed, model::Engine engine)
      : system(model::describe_cpu({hardware.name}), {.timing = Timing{}, .engine = engine}),
        chip_(hardware),
        dice_(seed) {
    set("LVTPC", 0x400);
    if (hardware.is_intel()) {
      program_intel();
    } else {
      program_amd();
    }
    set("IA32_DEBUGCTL", below(2) << 11 | 1);
    set("MSR_LBR_SELECT", pick({0, 1, 0x3c4, below(128) << 2}));
    set("IA32_LBR_DEPTH", 8U << below(3));
    set("IA32_LBR_CTL", pick({0x7f0007, 0x7f0005, 0x38000f, below(128) << 16 | 7}));
    set("DbgExtnCfg", 0x40);
    system.core().set_handler([this](const InterruptFrame&) {
      snapshot();
      set("IA32_PERF_GLOBAL_OVF_CTRL", ~0ULL);
      set("PerfCntrGlobalStatusClr", ~0ULL);
      set("LVTPC", 0x400);
    });
  }

  std::uint64_t below(std::uint64_t bound) { return dice_() % bound; }
  std::uint64_t pick(std::initializer_list<std::uint64_t> values) {
    return values.begin()[below(values.size())];
  }
  /// Some signals that the counters and metrics may be watching.
  std::vector<SignalLevel> levels() {
    const auto level = [this](unsigned most) { return static_cast<std::uint8_t>(below(most + 1)); };
    return {{Signal::instructions, level(2)},
            {Signal::uops_retired, level(4)},
            {model::signals::frontend_bound, level(3)},
            {model::signals::fetch_latency, level(3)},
            {system.signals().intern(0x0f03).value(), level(40)}};
  }
  Branch branch() {
    return {static_cast<BranchKind>(below(7)), 0x400000 + 64 * below(64), below(5) != 0,
            below(4) == 0};
  }

  const Words& snapshot() {
    log_.push_back(system.core().now());
    for (const auto& info : system.cpu().registers)
      log_.push_back(*system.hardware().peek(info.number));
    for (Address at = 0x10000; at < system.memory().load(0x1028); at += 8) {
      log_.push_back(system.memory().load(at));
    }
    return log_;
  }

  model::System system;

 private:
  /// Writes what this CPU takes of `value`, if it has the register.
  void set(const std::string& name, std::uint64_t value) {
    if (const auto* info = system.cpu().find_register(name)) {
      EXPECT_TRUE(system.device().write(info->number, value & info->settable)) << name;
    }
  }
  std::uint64_t flags() {
    return counting | pick({0, interrupting}) | pick({0, 0, 0, 0x2000000, 0x1040000});
  }
  std::uint64_t preset() { return 0 - pick({50 + below(3000), 1'000'000}); }

  void program_intel() {
    system.memory().write(0x1020, Words{0x10000, 0x10000, 0x10000 + below(0x3000), 0x11000});
    for (unsigned n = 0; n < 12; ++n) {
      const std::string number = std::to_string(n);
      system.memory().store(0x1040 + 8 * n, preset());
      set("IA32_PMC" + number, preset());
      set("IA32_FIXED_CTR" + number, preset());
      set("IA32_PERFEVTSEL" + number, flags() | below(2) << 34 | pick({0x3c, 0xc0, 0xc4, 0x01a4}));
    }
    set("IA32_DS_AREA", 0x1000);
    set("MSR_PEBS_DATA_CFG", below(16) | below(4) << 24);
    set("IA32_PEBS_ENABLE", pick({0, 1, dice_()}));
    set("IA32_FIXED_CTR_CTRL", dice_() | 0x2000);
    set("IA32_PERF_GLOBAL_CTRL", dice_() | 0x1000800000000);
  }

  void program_amd() {
    for (unsigned n = 0; n < chip_.general; ++n) {
      const bool merges = n % 2 != 0 && below(2) == 0;
      set("PERF_CTR" + std::to_string(n), merges ? pick({0xffff, 7}) : preset());
      set("PERF_CTL" + std::to_string(n),
          merges ? 0xf004000ff : flags() | pick({0x76, 0xc2, 0x0f03}));
    }
  }

  const Chip& chip_;
  std::mt19937_64 dice_;
  Words log_;
};

Words run_loops(const Chip& hardware, unsigned seed, model::Engine engine) {
  Bench bench(hardware, seed, engine);
  model::Core& core = bench.system.core();
  const std::vector<SignalLevel> levels = bench.levels();
  const Work steady{.cycles = 1 + bench.below(6), .ip = 0x400000, .signals = levels};
  std::array<Work, 3> branches;
  for (Work& work : branches) work = {.ip = 0x500000, .branch = bench.branch()};
  branches[2].mode = bench.below(2) == 0 ? Mode::kernel : Mode::user;
  branches[2].branch->to_mode = Mode::user;
  const std::uint64_t inner = 1 + bench.below(6);
  core.repeat(20 + bench.below(20), [&] {
    core.execute(branches[0]);
    core.repeat(inner, [&] {
      core.execute(steady);
      core.execute(branches[1]);
    });
    core.execute(branches[2]);
  });
  return bench.snapshot();
}

Words run_trace(const Chip& hardware, unsigned seed, bool as_batch) {
  constexpr std::uint32_t cycles = 600;
  Bench bench(hardware, seed, model::Engine::skip);
  std::vector<std::vector<std::uint8_t>> values(bench.levels().size());
  std::vector<BatchBranch> branches;
  std::vector<SignalLevel> levels;
  Address ip = bench.system.device().ip();
  for (std::uint32_t cycle = 0; cycle < cycles; ++cycle) {
    levels = bench.levels();
    Work work{.signals = levels};
    if (bench.below(3) == 0) {
      const Branch branch = *(work.branch = bench.branch());
      levels[0].value = 1;
      branches.push_back({cycle, branch.kind, branch.taken, branch.mispredicted, 4, ip, branch.to});
    }
    ip = work.branch && work.branch->taken ? work.branch->to : ip + 4 * Address{levels[0].value};
    for (std::size_t n = 0; n < levels.size(); ++n) values[n].push_back(levels[n].value);
    if (!as_batch) bench.system.core().execute(work);
  }
  std::vector<SignalLane> lanes;
  for (std::size_t n = 0; n < levels.size(); ++n) lanes.push_back({levels[n].signal, values[n]});
  if (as_batch)
    bench.system.core().execute(Batch{.cycles = cycles, .lanes = lanes, .branches = branches});
  return bench.snapshot();
}

void expect_fast_paths_to_agree(unsigned first_seed, unsigned seeds) {
  for (const Chip& hardware : model::x86::chips()) {
    for (unsigned seed = first_seed; seed < first_seed + seeds; ++seed) {
      ASSERT_EQ(run_loops(hardware, seed, model::Engine::skip),
                run_loops(hardware, seed, model::Engine::step))
          << hardware.name << ", loops, seed " << seed;
      ASSERT_EQ(run_trace(hardware, seed, true), run_trace(hardware, seed, false))
          << hardware.name << ", a batch, seed " << seed;
    }
  }
}

TEST(X86Engines, SkippedLoopsAndBatchesEqualTheirCyclesOneByOne) {
  expect_fast_paths_to_agree(0, 15);
}

TEST(SlowX86Engines, SkippedLoopsAndBatchesEqualTheirCyclesOneByOne) {
  expect_fast_paths_to_agree(15, 150);
}

}  // namespace
}  // namespace pmusim::x86_test
