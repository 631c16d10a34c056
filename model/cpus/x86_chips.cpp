#include "model/cpus/x86_chips.hpp"

namespace pmusim::model::x86 {

std::span<const Chip> chips() {
  static const std::vector<Chip> all = [] {
    std::vector<Chip> both = intel_chips();
    for (Chip& chip : amd_chips()) both.push_back(std::move(chip));
    return both;
  }();
  return all;
}

}  // namespace pmusim::model::x86
