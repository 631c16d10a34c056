// The keys of a CPU file. Reading, printing and the schema all go by this one table.
#pragma once

#include <span>

#include "scenarios/cpus/codec.hpp"

namespace pmusim::cpus {

/// What a key means to the hardware, or to the driver.
struct Side {
  std::string_view field;  ///< As that side's `validate` names it.
  Codec<Definition> codec;
};

struct Key {
  std::string_view name;
  std::string_view about;
  std::optional<Side> hardware{};
  std::optional<Side> driver{};
  /// If there is one, the key at the top is read by the hardware alone, and this then brings the
  /// driver into line.
  void (*follow)(const Definition& before, Definition& cpu) = nullptr;
  /// Its rows add to those that there are, so the two sides are printed apart.
  bool adds = false;
};

/// In the order in which they take effect.
std::span<const Key> keys();

}  // namespace pmusim::cpus
