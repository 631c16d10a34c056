#ifndef DRIVER_H
#define DRIVER_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel provides these. Under test, sweep.c does. */
uint64_t rdmsr(uint32_t number);
void wrmsr(uint32_t number, uint64_t value);

struct sampler {
  uint64_t period;
  bool fixed; /* Chooses the handler without the race. */
  bool running;
  unsigned samples;
};

void sampler_start(struct sampler* sampler);
void sampler_stop(struct sampler* sampler);
/* True if the NMI was ours. */
bool sampler_handle_nmi(struct sampler* sampler);

#endif
