/* A sampling driver for Intel's first counter. It knows nothing of pmusim, and it has a race. */
#include "driver.h"

enum {
  IA32_PMC0 = 0xc1,
  IA32_PERFEVTSEL0 = 0x186,
  IA32_PERF_GLOBAL_STATUS = 0x38e,
  IA32_PERF_GLOBAL_OVF_CTRL = 0x390,
  LVTPC = 0x834
};

enum {
  CYCLES = 0x3c,
  USER = 1 << 16,
  INTERRUPT = 1 << 20,
  ENABLE = 1 << 22,
  DELIVER_AS_NMI = 0x400,
  PMC0_OVERFLOWED = 1
};

void sampler_start(struct sampler* sampler) {
  sampler->running = true;
  wrmsr(LVTPC, DELIVER_AS_NMI);
  wrmsr(IA32_PMC0, -sampler->period);
  wrmsr(IA32_PERFEVTSEL0, CYCLES | USER | INTERRUPT | ENABLE);
}

void sampler_stop(struct sampler* sampler) {
  wrmsr(IA32_PERFEVTSEL0, 0);
  sampler->running = false;
}

bool sampler_handle_nmi(struct sampler* sampler) {
  /* The race: a PMI that is on its way when the counter stops arrives all the same. */
  if (!sampler->running && !sampler->fixed) return false;
  if (!(rdmsr(IA32_PERF_GLOBAL_STATUS) & PMC0_OVERFLOWED)) return false;

  ++sampler->samples;
  wrmsr(IA32_PMC0, -sampler->period);
  wrmsr(IA32_PERF_GLOBAL_OVF_CTRL, PMC0_OVERFLOWED);
  wrmsr(LVTPC, DELIVER_AS_NMI);
  return true;
}
