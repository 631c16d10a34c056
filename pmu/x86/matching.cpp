#include "pmu/x86/matching.hpp"

#include <array>

namespace pmusim::driver::x86 {
namespace {

unsigned preferred(CounterSet counters) {
  const CounterSet fixed = counters & ~arch::low_bits(arch::x86::Global::fixed0);
  return static_cast<unsigned>(std::countr_zero(fixed != 0 ? fixed : counters));
}

class Matcher {
 public:
  explicit Matcher(std::span<const Demand> demands) : demands_(demands) {}

  bool try_take(std::size_t event, unsigned counter) {
    if (!arch::Flag{counter}.in(demands_[event].allowed & ~taken_)) return false;
    taken_ |= arch::bit(counter);
    holders_[counter] = event;
    return true;
  }

  /// Takes a free counter, or one whose holder can move on. `visited` gathers those looked at.
  bool place(std::size_t event, CounterSet& visited) {
    const CounterSet allowed = demands_[event].allowed;
    if ((allowed & ~taken_) != 0) return try_take(event, preferred(allowed & ~taken_));
    while ((allowed & ~visited) != 0) {
      const auto counter = static_cast<unsigned>(std::countr_zero(allowed & ~visited));
      visited |= arch::bit(counter);
      if (place(holders_[counter], visited)) {
        holders_[counter] = event;
        return true;
      }
    }
    return false;
  }

  std::vector<unsigned> result() const {
    std::vector<unsigned> counters(demands_.size());
    for_each_counter(taken_, [&](unsigned counter) { counters[holders_[counter]] = counter; });
    return counters;
  }

 private:
  std::span<const Demand> demands_;
  CounterSet taken_ = 0;
  std::array<std::size_t, 64> holders_{};
};

}  // namespace

std::variant<std::vector<unsigned>, Shortage> match_counters(std::span<const Demand> demands) {
  Matcher matcher(demands);
  std::vector<std::size_t> homeless;
  for (std::size_t event = 0; event < demands.size(); ++event) {
    const std::optional<unsigned>& current = demands[event].current;
    if (!current || !matcher.try_take(event, *current)) homeless.push_back(event);
  }
  for (const std::size_t event : homeless) {
    CounterSet visited = 0;
    if (!matcher.place(event, visited)) return Shortage{visited};
  }
  return matcher.result();
}

}  // namespace pmusim::driver::x86
