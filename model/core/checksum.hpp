// A hash of a sequence of numbers that is linear in each: if all of them move in straight lines,
// so does it, and otherwise it does so with a chance of about 2^-61.
#pragma once

#include <cstdint>

namespace pmusim::model {

class Checksum {
 public:
  void add(std::uint64_t number) { value_ = reduced(Wide{value_} * base + number); }

  /// What it is `steps` further on, if it is `next` after one.
  Checksum towards(Checksum next, std::uint64_t steps) const {
    Checksum there;
    there.value_ = reduced(Wide{slope_to(next)} * steps + value_);
    return there;
  }
  std::uint64_t slope_to(Checksum next) const { return reduced(next.value_ + prime - value_); }

  bool operator==(const Checksum&) const = default;

 private:
  using Wide = __uint128_t;
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
  static constexpr std::uint64_t base = 0x0d6e8feb86659fd9;

  static std::uint64_t reduced(Wide wide) {
    wide = (wide & prime) + (wide >> 61);
    const auto narrow = static_cast<std::uint64_t>((wide & prime) + (wide >> 61));
    return narrow < prime ? narrow : narrow - prime;
  }

  std::uint64_t value_ = 0;
};

}  // namespace pmusim::model
