#include "model/core/count_rule.hpp"

#include <algorithm>

namespace pmusim::model {
namespace {

constexpr std::uint64_t largest_increment = 2 * std::uint64_t{255};

/// The increments of `values[0]` to `values[count - 1]`; `values[-1]` is the cycle before.
std::uint64_t sum_lane(const CountRule rule, const std::uint8_t* values, std::size_t count) {
  // 256 bytes cannot overflow 16 bits, and narrow sums fill a vector register best.
  constexpr std::size_t block = 256;
  std::uint64_t total = 0;
  for (std::size_t start = 0; start < count; start += block) {
    const std::uint8_t* const now = values + start;
    const std::uint8_t* const before = now - 1;
    const std::size_t size = std::min(block, count - start);
    std::uint16_t partial = 0;
    for (std::size_t i = 0; i < size; ++i) {
      partial = static_cast<std::uint16_t>(partial +
                                           rule.increment(now[i], rule.qualify(before[i]) != 0));
    }
    total += partial;
  }
  return total;
}

}  // namespace

std::uint64_t CountRule::sum(const Span& span, Cycle from, Cycle to, bool before_span) const {
  if (from == to) return 0;
  if (addend != Signal::none) return span.total(signal, from, to) + span.total(addend, from, to);

  const unsigned level = span.value(signal, from);
  const std::uint64_t first = increment(level, qualified_before(span, from, before_span));
  const Cycle rest = to - from - 1;
  const std::uint8_t* const values = span.lane(signal);
  return first + (values != nullptr ? sum_lane(*this, values + from + 1, rest)
                                    : rest * increment(level, qualify(level) != 0));
}

Cycle CountRule::cycles_to_exceed(std::uint64_t room, const Span& span, Cycle limit,
                                  bool before_span) const {
  if (room / largest_increment >= limit || sum(span, 0, limit, before_span) <= room) return limit;
  Cycle within = 0;
  Cycle beyond = limit;
  while (beyond - within > 1) {
    const Cycle middle = within + (beyond - within) / 2;
    const std::uint64_t added = sum(span, within, middle, before_span);
    if (added > room) {
      beyond = middle;
    } else {
      room -= added;
      within = middle;
    }
  }
  return beyond;
}

}  // namespace pmusim::model
