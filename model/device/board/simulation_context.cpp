#include "model/device/board/simulation_context.hpp"

#include <systemc>
#include <utility>

// libsystemc refers to an sc_main even from a program that has its own main. A platform's own
// sc_main replaces this one.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char* /*argv*/[]) {
  std::cerr << "this program defines neither main nor sc_main\n";
  return 2;
}

namespace pmusim::model {
namespace {

std::recursive_mutex kernel_mutex;

}  // namespace

SimulationContext::Scope::Scope(const SimulationContext& context)
    : turn_(kernel_mutex),
      current_(std::exchange(sc_core::sc_curr_simcontext, context.kernel_.get())),
      default_(std::exchange(sc_core::sc_default_global_context, context.kernel_.get())) {}

SimulationContext::Scope::~Scope() {
  sc_core::sc_curr_simcontext = current_;
  sc_core::sc_default_global_context = default_;
}

SimulationContext::SimulationContext() {
  const std::lock_guard turn(kernel_mutex);
  kernel_ = std::make_unique<sc_core::sc_simcontext>();
}

SimulationContext::~SimulationContext() {
  const Scope scope(*this);
  // Looking for the next event frees those that were cancelled, which the kernel would leak.
  sc_core::sc_pending_activity_at_future_time();
  kernel_.reset();
}

}  // namespace pmusim::model
