#include "scenarios/runner/report/register_text.hpp"

#include <stdexcept>

#include "model/arch/text.hpp"

namespace pmusim::runner {

using text::cat;

const model::RegisterInfo& find_register(const model::PmuDescription& cpu,
                                         std::string_view written) {
  const auto number = text::parse_unsigned(written);
  const model::RegisterInfo* info = number && *number == static_cast<RegisterNumber>(*number)
                                        ? cpu.find_register(static_cast<RegisterNumber>(*number))
                                        : cpu.find_register(written);
  if (info != nullptr) return *info;
  throw std::invalid_argument(cat(cpu.name, " has no register ", text::quote(written),
                                  number ? "; `pmusim list --cpu` shows those that it has"
                                         : text::did_you_mean(written, cpu.register_names())));
}

}  // namespace pmusim::runner
