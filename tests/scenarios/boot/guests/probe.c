/* Runs under Linux. Its first argument chooses what it does. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

typedef unsigned long long u64;

static int open_event(struct perf_event_attr event, int leader) {
  event.size = sizeof event;
  event.exclude_kernel = 1;
  return (int)syscall(SYS_perf_event_open, &event, 0, -1, leader, 0);
}

/* From one RDPMC to the next are itself, 2 + 2 * 50,000 instructions, and 1 more. */
static void read_directly(void) {
  const int event = open_event((struct perf_event_attr){.config = PERF_COUNT_HW_INSTRUCTIONS}, -1);
  const struct perf_event_mmap_page* page = mmap(0, 4096, PROT_READ, MAP_SHARED, event, 0);
  unsigned before, after;
  __asm__ volatile("rdpmc; mov %%eax, %0; mov $50000, %%edx; 1: dec %%edx; jnz 1b; nop; rdpmc"
                   : "=&r"(before), "=&a"(after)
                   : "c"(page->index - 1)
                   : "rdx");
  printf("%u\n", after - before);
}

static volatile u64 sink;
__attribute__((noinline)) static void leaf(void) {
  for (int n = 0; n < 20; ++n) ++sink;
}
__attribute__((noinline)) static void middle(void) {
  leaf();
  ++sink;
}

/* Loads from each of 65,536 lines that are in no cache. */
static void miss(void) {
  enum { lines = 65536 };
  static volatile char memory[lines][64];
  for (int n = 0; n < lines; ++n) sink += (u64)memory[n][0];
}

static volatile sig_atomic_t alarms;
static void on_alarm(int signal) {
  (void)signal;
  ++alarms;
}

/* What it prints depends on the very instruction that each signal strikes. */
static void spin_until_alarms(void) {
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, 0);
  u64 sum = 0;
  while (alarms < 3) sum += (u64)alarms + 1;
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, 0);
  printf("sum %llu\n", sum);
}

static u64 msr(unsigned number) {
  static int device;
  if (device == 0) device = open("/dev/cpu/0/msr", O_RDONLY);
  u64 value = 0;
  return pread(device, &value, sizeof value, number) == sizeof value ? value : 0;
}

/* The code on each counter that is on, with the register that filters it. */
static void print_counters(void) {
  static const unsigned fixed_codes[] = {0xc0, 0x3c, 0x300, 0x400};
  const u64 enabled = 1 << 22;
  const int extended = __builtin_cpu_is("amd") &&
                       pread(open("/dev/cpu/0/msr", O_RDONLY), &(u64){0}, 8, 0xc0010200) == 8;
  for (unsigned n = 0; n < 8; ++n) {
    const u64 select = __builtin_cpu_is("intel") ? msr(0x186 + n)
                       : extended                ? (n < 6 ? msr(0xc0010200 + 2 * n) : 0)
                                                 : (n < 4 ? msr(0xc0010000 + n) : 0);
    const u64 merge = 0xf000000ff;
    if ((select & enabled) && (select & merge) != merge) printf(" %llx", select & 0xfff84ffff);
  }
  if (!__builtin_cpu_is("intel")) return;
  for (unsigned n = 0; n < 4; ++n) {
    if (msr(0x38d) >> 4 * n & 3) printf(" %x", fixed_codes[n]);
  }
  printf(" / %llx %llx", msr(0x1a6), msr(0x1a7));
}

/* Each line of the input is a group of events, as TYPE:CONFIG:CONFIG1 in hex. */
static void place_groups(void) {
  for (char line[1024]; fgets(line, sizeof line, stdin);) {
    int events[32] = {0}, count = 0, refused = 0;
    for (char* word = strtok(line, " \n"); word && !refused; word = strtok(0, " \n")) {
      struct perf_event_attr event = {.disabled = count == 0};
      event.type = (unsigned)strtoul(word, &word, 16);
      event.config = strtoull(word + 1, &word, 16);
      event.config1 = strtoull(word + 1, 0, 16);
      events[count] = open_event(event, count == 0 ? -1 : events[0]);
      refused = events[count++] < 0;
    }
    printf(refused ? "refused" : "fits");
    if (!refused && ioctl(events[0], PERF_EVENT_IOC_ENABLE, 0) == 0) print_counters();
    printf("\n");
    while (count > 0) close(events[--count]);
  }
}

int main(int argc, char** argv) {
  const char* task = argc > 1 ? argv[1] : "";
  if (strcmp(task, "rdpmc") == 0) read_directly();
  if (strcmp(task, "miss") == 0) miss();
  if (strcmp(task, "alarms") == 0) spin_until_alarms();
  if (strcmp(task, "place") == 0) place_groups();
  for (long n = strcmp(task, "calls") == 0 ? strtol(argv[2], 0, 10) : 0; n > 0; --n) middle();
  return 0;
}
