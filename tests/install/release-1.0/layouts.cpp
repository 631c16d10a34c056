// What callers lay out themselves can never change. This is compiled with the headers of release
// 1.0 and with today's. The figures are for 64-bit Linux.
#include <pmusim/pmusim.h>
#include <cstddef>

#include <pmusim/machine.hpp>

namespace pmusim {

static_assert(sizeof(Work) == 144 && offsetof(Work, ip) == 16 && offsetof(Work, signals) == 40 &&
              offsetof(Work, branch) == 56 && offsetof(Work, loads) == 104 &&
              offsetof(Work, marked) == 136);
static_assert(sizeof(Batch) == 80 && offsetof(Batch, lanes) == 32 &&
              offsetof(Batch, addresses) == 64);
static_assert(sizeof(Load) == 24 && sizeof(OffcoreRequest) == 16 && sizeof(SignalLevel) == 8);
static_assert(sizeof(SignalLane) == 24 && sizeof(BatchBranch) == 24 && sizeof(Branch) == 24);
static_assert(sizeof(Timing) == 40 && sizeof(InterruptFrame) == 24);
static_assert(sizeof(MachineOptions) == 104 && offsetof(MachineOptions, max_cycles) == 64);
static_assert(sizeof(Machine) == sizeof(void*));
static_assert(sizeof(pmusim_options) == 80 && offsetof(pmusim_options, max_cycles) == 56);
static_assert(static_cast<int>(Signal::itlb_load_misses) == 18);

}  // namespace pmusim
