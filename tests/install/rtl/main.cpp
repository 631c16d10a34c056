// Turns the bench's clock until it finishes.
#include <Vbench.h>

int main(int argc, char* argv[]) {
  VerilatedContext context;
  context.commandArgs(argc, argv);
  context.randSeed(1);
  context.fatalOnError(false);
  Vbench bench(&context);
  for (bench.clock = 0; !context.gotFinish() && !context.gotError(); bench.clock ^= 1U) {
    bench.eval();
  }
  return context.gotError() ? 1 : 0;
}
