#include "model/device/description.hpp"

#include <algorithm>

#include "model/arch/text.hpp"
#include "model/device/board/pmu_module.hpp"

namespace pmusim::model {

std::optional<std::string> RegisterInfo::write_fault(std::uint64_t value) const {
  if (read_only) return "it is read-only";
  if ((value & ~settable) != 0) {
    return text::cat("bits ", text::hex(value & ~settable), " are reserved; only ",
                     text::hex(settable), " may be set");
  }
  if (sign_bits) {
    const std::uint64_t mask = sign_bits->field.mask();
    if ((value & mask) != 0 && (value & mask) != mask) return sign_bits->complaint;
  }
  if (!values.empty() && std::find(values.begin(), values.end(), value) == values.end()) {
    std::vector<std::string> allowed;
    allowed.reserve(values.size());
    for (const std::uint64_t one : values) allowed.push_back(std::to_string(one));
    return text::cat("it takes only ", text::listed(allowed, " or "));
  }
  return std::nullopt;
}

std::unique_ptr<PmuModule> PmuDescription::build(const char* module, const PmuDescription& cpu,
                                                 Environment& environment) const {
  return blueprint->build(module, cpu, environment);
}

const RegisterInfo* PmuDescription::find_register(RegisterNumber number) const {
  const auto found =
      std::partition_point(registers.begin(), registers.end(),
                           [&](const RegisterInfo& info) { return info.number < number; });
  return found != registers.end() && found->number == number ? &*found : nullptr;
}

const RegisterInfo* PmuDescription::find_register(std::string_view register_name) const {
  for (const RegisterInfo& info : registers) {
    if (text::same_name(register_name, info.name) ||
        (!info.other_name.empty() && text::same_name(register_name, info.other_name))) {
      return &info;
    }
  }
  return nullptr;
}

std::vector<std::string_view> PmuDescription::register_names() const {
  std::vector<std::string_view> names;
  names.reserve(registers.size());
  for (const RegisterInfo& info : registers) names.emplace_back(info.name);
  return names;
}

std::string PmuDescription::explain_fault(BusAddress address,
                                          std::optional<std::uint64_t> written) const {
  if (address.space == BusAddress::Space::cpuid) {
    return text::cat("CPUID faulted: ", name, " has no such instruction");
  }
  if (address.space == BusAddress::Space::rdpmc) {
    return text::cat("RDPMC faulted: ", name, " has no counter at index ",
                     text::hex(address.number));
  }
  const RegisterInfo* info = find_register(address.number);
  std::string reason =
      info != nullptr ? info->why_absent : text::cat(name, " has no such register");
  if (info != nullptr && written) reason = info->write_fault(*written).value_or(reason);
  return text::cat(written ? text::cat("writing ", text::hex(*written), " to ") : "reading ",
                   register_label(address.number), " faulted: ", reason);
}

std::string PmuDescription::register_label(RegisterNumber number) const {
  const RegisterInfo* info = find_register(number);
  return info != nullptr ? info->name : text::hex(number);
}

}  // namespace pmusim::model
