#include "scenarios/runner/report/register_text.hpp"

#include <stdexcept>

#include "model/arch/text.hpp"
#include "model/observe/narration.hpp"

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

std::string register_text(const model::RegisterInfo& info, std::uint64_t value) {
  std::string out = cat(info.name, " (", text::hex(info.number), ") = ", text::hex(value), '\n');
  for (const model::FieldInfo& field : info.fields) {
    const auto [low, width] = field.field;
    const std::string bits = width == 1 ? cat(low) : cat(low + width - 1, ':', low);
    out += cat(text::right_aligned(bits, 7), "  ", text::padded(field.name, 22), ' ',
               model::field_text(field, value), '\n');
  }
  return out;
}

std::string counter_text(const model::System& system, unsigned counter) {
  const std::string route = system.hardware().route_to(counter);
  return cat(system.hardware().counters()[counter]->describe(system.signals().table()),
             route.empty() ? "" : "; ", route);
}

}  // namespace pmusim::runner
