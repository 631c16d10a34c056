#ifndef COUNTER_H
#define COUNTER_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel provides these. Under test, prove.c does. */
uint64_t rdmsr(uint32_t number);
void wrmsr(uint32_t number, uint64_t value);

/* A sampling event, which also keeps a 64-bit count. Each of its PMIs reloads the counter. */
struct counter {
  bool fixed; /* Chooses the reader without the race. */
  uint64_t period;
  volatile uint64_t total; /* Events up to the last PMI. */
  volatile unsigned updates;
};

void counter_start(struct counter* counter);
void counter_handle_pmi(struct counter* counter);
uint64_t counter_read(const struct counter* counter);

#endif
