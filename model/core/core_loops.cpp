// Loops, whose iterations the skip engine leaves out wherever `LoopState` proves that it may.
#include <algorithm>

#include "model/core/core.hpp"

namespace pmusim::model {

class Core::LoopSkipper {
 public:
  explicit LoopSkipper(Core& core) : core_(core) {}

  /// Call before an iteration.
  void begin() {
    capture(before_);
    start_ = core_.now();
    start_ip_ = core_.ip_;
    start_jumps_ = core_.jumps_;
    start_disturbances_ = disturbances();
  }

  /// Call after it. Skips up to `remaining` more, and returns how many.
  std::uint64_t skip(std::uint64_t remaining) {
    if (disturbances() != start_disturbances_) return 0;
    const Address drift = core_.ip_ - start_ip_;
    // After a jump the ip must recur. Without one it moves on, through code that may be wanted.
    if (drift != 0 && (core_.jumps_ != start_jumps_ || core_.code_.wants(core_.ip_))) return 0;

    const Cycle cycles = core_.now() - start_;
    if (cycles != 0) {
      if (core_.board_.engine() == Engine::step || core_.horizon() <= core_.now()) return 0;
      // The cycle at the horizon is run for real, by whoever is waiting for it.
      remaining = std::min(remaining, (core_.horizon() - core_.now() - 1) / cycles);
    }
    if (remaining == 0) return 0;
    capture(after_);
    const std::uint64_t times = std::min(remaining, after_.repeats_since(before_, cycles));
    if (times == 0) return 0;
    after_.repeat(before_, times, drift);
    core_.board_.hardware().on_iterations_skipped(times);
    return times;
  }

 private:
  std::uint64_t disturbances() const {
    return core_.environment_.journal.totals().happenings + core_.interrupts_;
  }

  void capture(LoopState& state) {
    state.clear();
    state.growing(core_.environment_.now);
    state.growing(core_.environment_.workload_cycles);
    state.growing(core_.ip_);
    state.latched_ip(core_.last_.ip, core_.now());
    core_.environment_.signals.expose(state);
    core_.board_.hardware().expose(state);
  }

  Core& core_;
  LoopState before_;
  LoopState after_;
  Cycle start_ = 0;
  Address start_ip_ = 0;
  std::uint64_t start_jumps_ = 0;
  std::uint64_t start_disturbances_ = 0;
};

void Core::repeat(std::uint64_t count, const std::function<void()>& body) {
  // An attempt costs about as much as this many steps, so making them no more often than this keeps
  // a loop that cannot be skipped within a small factor of its plain cost.
  constexpr std::uint64_t steps_between_attempts = 24;
  LoopSkipper skipper(*this);
  std::uint64_t next_attempt = 0;
  while (count > 0) {
    --count;
    const bool attempt = count > 0 && budget_.steps() >= next_attempt;
    if (attempt) {
      next_attempt = budget_.steps() + steps_between_attempts;
      skipper.begin();
    }
    budget_.spend();
    body();
    if (attempt) count -= skipper.skip(count);
  }
}

}  // namespace pmusim::model
