/* A torn read. The count is a total in memory plus what the counter has added since it was
   reloaded, and the handler changes both. The reader guards its register access: it starts again
   if a PMI came meanwhile. But it fetches the total only after that test, so a PMI between those
   two plain statements counts a whole period twice. The fix is to fetch the total first. */
#include "counter.h"

enum {
  IA32_PMC0 = 0xc1,
  IA32_PERFEVTSEL0 = 0x186,
  IA32_PERF_GLOBAL_OVF_CTRL = 0x390,
  LVTPC = 0x834
};
enum { USER_INSTRUCTIONS_WITH_PMI = 0x5100c0, DELIVER_AS_NMI = 0x400 };

static uint64_t since_reload(const struct counter* counter) {
  return (rdmsr(IA32_PMC0) + counter->period) & ((UINT64_C(1) << 48) - 1);
}

static void reload(const struct counter* counter) {
  wrmsr(IA32_PMC0, -counter->period);
  wrmsr(LVTPC, DELIVER_AS_NMI);
}

void counter_start(struct counter* counter) {
  reload(counter);
  wrmsr(IA32_PERFEVTSEL0, USER_INSTRUCTIONS_WITH_PMI);
}

void counter_handle_pmi(struct counter* counter) {
  counter->total += since_reload(counter);
  ++counter->updates;
  wrmsr(IA32_PERF_GLOBAL_OVF_CTRL, 1);
  reload(counter);
}

uint64_t counter_read(const struct counter* counter) {
  unsigned updates = 0;
  uint64_t count = 0;
  do {
    updates = counter->updates;
    count = since_reload(counter);
    if (counter->fixed) count += counter->total;
  } while (counter->updates != updates);
  return counter->fixed ? count : count + counter->total;
}
