#include "model/x86/counter_pairs.hpp"

namespace pmusim::model::x86 {

using arch::x86::AmdPair;
using arch::x86::EventSelect;

bool CounterPairs::holds_merge(unsigned n) const {
  return !chip_.paired_events.empty() && n < general_.size() &&
         EventSelect::enable.in(general_.select(n)) &&
         EventSelect::amd_event(general_.select(n)) == AmdPair::merge_event;
}

Gate CounterPairs::gate(unsigned n) const {
  if (!holds_merge(n)) return nullptr;
  return n % 2 != 0 ? "it holds the Merge event, and so the top bits of the counter before it"
                    : "it holds the Merge event, which does nothing on an even counter";
}

void CounterPairs::follow_selects() {
  if (chip_.paired_events.empty()) return;
  for (unsigned n = 0; n < general_.size(); ++n) {
    Counter& counter = general_.counter(n);
    const bool joined = n % 2 == 0 && holds_merge(n + 1);
    if (joined != leads(n)) {
      leaders_ ^= CounterMask{1} << n;
      counter.set_width(joined ? 64 : chip_.width);
      counter.write(AmdPair::high.replaced(counter.value(), general_.counter(n + 1).value()));
    }
    const bool is_large =
        arch::x86::fits(chip_.paired_events, EventSelect::amd_event(general_.select(n)));
    CountRule rule = counter.rule();
    rule.cap = is_large && !joined ? AmdPair::most_alone : CountRule::uncapped;
    counter.set_rule(rule);
  }
  show_high_bits();
}

void CounterPairs::write(unsigned n, std::uint64_t value) {
  const bool follows = n != 0 && leads(n - 1);
  Counter& counter = general_.counter(follows ? n - 1 : n);
  const arch::Field part = follows ? AmdPair::high : arch::Field{0, chip_.width};
  counter.write(part.replaced(counter.value(), value));
  show_high_bits();
}

void CounterPairs::copy_high_bits() {
  for (unsigned n = 0; n < general_.size(); n += 2) {
    if (leads(n)) general_.counter(n + 1).write(AmdPair::high.of(general_.counter(n).value()));
  }
}

}  // namespace pmusim::model::x86
