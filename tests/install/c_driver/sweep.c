/* Stops the driver just as its counter overflows, at every PMI latency from 0 to 100. */
#include <pmusim/pmusim.h>
#include <stdlib.h>

#include "driver.h"

static pmusim_machine* cpu;

uint64_t rdmsr(uint32_t number) {
  uint64_t value;
  pmusim_read(cpu, number, &value);
  return value;
}

void wrmsr(uint32_t number, uint64_t value) { pmusim_write(cpu, number, value); }

static void on_pmi(pmusim_machine* machine, const pmusim_frame* frame, void* sampler) {
  (void)frame;
  if (sampler_handle_nmi(sampler)) pmusim_claim(machine);
}

static bool passes(bool fixed, unsigned latency, bool explain) {
  pmusim_options options = pmusim_default_options("haswell");
  options.pmi_latency = latency;
  cpu = pmusim_create(&options);
  struct sampler sampler = {.period = 1000, .fixed = fixed};
  pmusim_on_pmi(cpu, on_pmi, &sampler);

  sampler_start(&sampler);
  pmusim_run(cpu, PMUSIM_USER, 1000);
  sampler_stop(&sampler);
  pmusim_run(cpu, PMUSIM_USER, 1000);

  if (pmusim_error(cpu)) {
    fprintf(stderr, "%s\n", pmusim_error(cpu));
    exit(2);
  }
  const pmusim_warning* warnings;
  const size_t count = pmusim_warnings(cpu, &warnings);
  if (explain) {
    for (size_t n = 0; n < count; ++n) printf("pmi_latency %u: %s\n", latency, warnings[n].kind);
  }
  pmusim_destroy(cpu);
  return count == 0 && sampler.samples == 1;
}

static unsigned count_failures(bool fixed) {
  unsigned failures = 0;
  for (unsigned latency = 0; latency <= 100; ++latency) {
    failures += !passes(fixed, latency, failures == 0);
  }
  printf("the %s driver fails at %u of 101 latencies\n", fixed ? "fixed" : "racy", failures);
  return failures;
}

int main(void) {
  const unsigned racy = count_failures(false);
  const unsigned fixed = count_failures(true);
  /* The write that stops the counter takes 40 cycles, so latencies 41 to 100 outlast it. */
  return racy == 60 && fixed == 0 ? 0 : 1;
}
