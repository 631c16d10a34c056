// A SystemC kernel of one's own. A design elaborates only once in a context, so each machine has
// its own. The standard does not promise that this works, and only this class relies on it.
#pragma once

#include <memory>
#include <mutex>

namespace sc_core {
class sc_simcontext;
}

namespace pmusim::model {

class SimulationContext {
 public:
  /// Makes the context current while it lives, and then puts back the one that was. Which is
  /// current is one fact for the whole process, so threads take turns.
  class Scope {
   public:
    explicit Scope(const SimulationContext& context);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    std::lock_guard<std::recursive_mutex> turn_;
    sc_core::sc_simcontext* current_;
    sc_core::sc_simcontext* default_;
  };

  SimulationContext();
  ~SimulationContext();
  SimulationContext(const SimulationContext&) = delete;
  SimulationContext& operator=(const SimulationContext&) = delete;

 private:
  std::unique_ptr<sc_core::sc_simcontext> kernel_;
};

}  // namespace pmusim::model
