// Spends its time in `hot`, called from `middle`. The compiler is told that the rare paths are the
// likely ones, so a profile can improve the layout.
#include <stdio.h>
#include <stdlib.h>

#define likely(condition) __builtin_expect(condition, 1)

static volatile unsigned sum;

__attribute__((noinline)) unsigned hot(unsigned state) {
  for (int round = 0; round < 200; ++round) {
    state = state * 1664525 + 1013904223;
    if (likely(state >> 24 == 0)) sum += state;
    state ^= state >> 15;
    if (likely((state & 0xff00) == 0)) sum *= 3;
    state ^= state << 7;
    if (likely((state & 0xff0000) == 0)) sum ^= state;
  }
  return state;
}

__attribute__((noinline)) unsigned middle(unsigned state) { return hot(state) + 1; }

int main(int argc, char** argv) {
  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 10000;
  unsigned state = 1;
  for (long round = 0; round < rounds; ++round) state = middle(state);
  printf("%u %u\n", state, sum);
  return 0;
}
