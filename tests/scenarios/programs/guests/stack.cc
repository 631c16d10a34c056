// Leaves some calls in the way that its argument names, and then spends all its time in main ->
// work.
#include <csetjmp>
#include <csignal>
#include <string_view>

#define FUNCTION extern "C" __attribute__((noipa))

static sigjmp_buf landing;
static volatile long sink;

FUNCTION void thrower() { throw 1; }
FUNCTION void jumper(int) { siglongjmp(landing, 1); }
FUNCTION void leaf() { sink = 1; }
FUNCTION void spin(int depth) {
  if (depth > 0) spin(depth - 1);
  for (long round = 0; depth == 0 && round < 300000; ++round) sink = round;
  sink = 0;
}
FUNCTION void handler(int) {
  spin(0);
  sink = 0;
}

FUNCTION void on_another_stack(void (*function)(int), char* stack, unsigned size) {
  const stack_t other{stack, 0, size};
  sigaltstack(&other, nullptr);
  struct sigaction action {};
  action.sa_handler = function;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  raise(SIGUSR1);
}

FUNCTION void work(const char* words, char* stack, unsigned size) {
  const std::string_view how = words;
  if (how == "signal") on_another_stack(handler, stack, size);
  if (how == "deep") spin(100);
  for (long round = 0; how == "calls" && round < 100000; ++round) leaf();
  if (how == "throw") {
    try {
      thrower();
    } catch (int) {
      sink = 0;
    }
  }
  // Nothing is called after this, so only the jump itself can show which calls are over.
  if (sigsetjmp(landing, 0) == 0) {
    if (how == "longjmp") jumper(0);
    if (how == "signal-longjmp") on_another_stack(jumper, stack, size);
  }
  for (long round = 0; round < 300000; ++round) sink = round;
}

int main(int, char** words) {
  char stack[1 << 16];  // Above the calls that a handler interrupts.
  work(words[1], stack, sizeof stack);
  sink = 0;
}
