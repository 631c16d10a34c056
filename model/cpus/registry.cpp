#include "model/cpus/registry.hpp"

#include <stdexcept>

#include "model/arch/text.hpp"
#include "model/power4/describe.hpp"
#include "model/x86/chips.hpp"

namespace pmusim::model {

std::vector<std::string_view> cpu_names() {
  std::vector<std::string_view> names;
  for (const x86::Chip& chip : x86::chips()) names.push_back(chip.name);
  names.push_back(power4::cpu_name);
  return names;
}

std::shared_ptr<const PmuDescription> describe_cpu(const CpuChoice& choice) {
  for (const x86::Chip& chip : x86::chips()) {
    if (text::same_name(choice.name, chip.name)) {
      return std::make_shared<const PmuDescription>(x86::describe(chip, choice));
    }
  }
  if (text::same_name(choice.name, power4::cpu_name)) {
    return std::make_shared<const PmuDescription>(power4::describe(choice));
  }
  throw std::invalid_argument(text::cat("unknown CPU ", text::quote(choice.name),
                                        text::did_you_mean(choice.name, cpu_names()),
                                        " `pmusim list` shows them all"));
}

}  // namespace pmusim::model
