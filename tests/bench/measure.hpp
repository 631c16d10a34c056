// Adding a benchmark, and holding it to the result of the others on its workload.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <map>
#include <string>

#include "pmusim/types.hpp"

namespace pmusim::bench {

struct Outcome {
  std::uint64_t pmis = 0;
  std::map<RegisterNumber, std::uint64_t> registers{};
};

/// Calls the work that it is given, and times that alone: not the building of a model.
using Timed = std::function<void(const std::function<void()>&)>;

struct Workload {
  std::string name;
  Cycle cycles;
  std::uint64_t pmis;  ///< That every run must take.
};

/// Adds the benchmark "workload/model". Every run of one workload must have the same outcome.
void measure(const Workload& workload, const std::string& model,
             std::function<Outcome(const Timed&)> run);

/// Says what a workload must give. Without this, its first run does.
void expect(const std::string& workload, const std::string& source, const Outcome& outcome);

/// Marks the benchmark as wrong, which makes the whole program fail.
void fail(benchmark::State& state, const std::string& reason);
bool has_failed();

void add_product();
void add_lock_step();
void add_verilator();
void add_plain_systemc();
void add_commands();

}  // namespace pmusim::bench
