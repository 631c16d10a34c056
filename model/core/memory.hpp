// Simulated memory: 64-bit words at any address, 0 until written.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>

#include "pmusim/types.hpp"

namespace pmusim::model {

class Memory {
 public:
  /// 128 MiB of words that have been written.
  static constexpr std::size_t most_words = std::size_t{1} << 24;

  /// Little-endian, so a word that is not aligned overlaps its two neighbours.
  std::uint64_t load(Address address) const;
  /// Throws RunError past `most_words`.
  void store(Address address, std::uint64_t value);

  /// From now on the words are somebody else's.
  void redirect(std::function<std::uint64_t(Address)> load,
                std::function<void(Address, std::uint64_t)> store);

 private:
  std::uint64_t word(Address aligned) const;
  void set_word(Address aligned, std::uint64_t value);

  std::unordered_map<Address, std::uint64_t> words_;
  std::function<std::uint64_t(Address)> outside_load_;
  std::function<void(Address, std::uint64_t)> outside_store_;
};

}  // namespace pmusim::model
