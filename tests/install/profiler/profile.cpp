// Runs pmusim's driver on a machine: counts, samples, and asks which events fit together.
#include <iostream>
#include <pmusim/driver.hpp>

int main() {
  pmusim::Machine machine("skylake");
  pmusim::Driver driver(machine);

  const auto cycles = driver.open("cycles:u");
  const auto precise = driver.open("instructions:upp", {.period = 1000, .leader = cycles});
  driver.enable({cycles});
  machine.run(2500);

  const auto counted = driver.read(cycles);
  std::cout << counted.count << " cycles on " << counted.counter << '\n';
  const auto samples = driver.take_samples(precise);
  for (const auto& sample : samples) std::cout << "sample at " << std::hex << sample.ip << '\n';

  const auto schedule = driver.schedule({"r01c0", "cycles:ppp"});
  std::cout << schedule.reason << '\n';
  return counted.count == 2500 && samples.size() == 2 && schedule.conflict.size() == 2 ? 0 : 1;
}
