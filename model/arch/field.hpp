// Named bits of a register.
#pragma once

#include <cstdint>

namespace pmusim::arch {

constexpr std::uint64_t bit(unsigned position) { return std::uint64_t{1} << position; }

constexpr std::uint64_t low_bits(unsigned width) {
  return width >= 64 ? ~std::uint64_t{0} : bit(width) - 1;
}

constexpr std::int64_t sign_extend(std::uint64_t value, unsigned width) {
  return static_cast<std::int64_t>(value << (64 - width)) >> (64 - width);
}

struct Field {
  unsigned shift = 0;
  unsigned width = 64;

  constexpr std::uint64_t mask() const { return low_bits(width) << shift; }
  constexpr std::uint64_t of(std::uint64_t word) const { return (word & mask()) >> shift; }
  constexpr std::uint64_t holding(std::uint64_t value) const { return (value << shift) & mask(); }
  constexpr std::uint64_t replaced(std::uint64_t word, std::uint64_t value) const {
    return (word & ~mask()) | holding(value);
  }
};

struct Flag {
  unsigned position = 0;

  constexpr std::uint64_t mask() const { return bit(position); }
  constexpr bool in(std::uint64_t word) const { return (word & mask()) != 0; }
  constexpr std::uint64_t when(bool set) const { return set ? mask() : 0; }
  constexpr operator Field() const { return {position, 1}; }
};

}  // namespace pmusim::arch
