#include "model/device/description.hpp"

#include <algorithm>

#include "model/arch/text.hpp"

namespace pmusim::model {
namespace {

std::uint64_t lowest_bit(std::uint64_t bits) { return bits & (~bits + 1); }

}  // namespace

std::optional<std::string> RegisterInfo::write_fault(std::uint64_t value) const {
  if (read_only) return "it is read-only";
  if ((value & ~settable) != 0) {
    return text::cat("bits ", text::hex(value & ~settable), " are reserved; only ",
                     text::hex(settable), " may be set");
  }
  if (canonical && static_cast<std::uint64_t>(arch::sign_extend(value, 48)) != value) {
    return "the address is not canonical; bits 63:47 must all be equal";
  }
  return std::nullopt;
}

bool OffcoreLayout::accepts(std::uint64_t filter, std::uint64_t request) const {
  if ((request & (needs_supplier_and_snoop ? snoop_bits : ~request_bits)) == 0) request |= no_snoop;
  const std::uint64_t shared = filter & request;
  if ((shared & request_bits) == 0) return false;
  if ((filter & any_response) != 0) return true;
  const bool supplier = (shared & supplier_bits) != 0;
  const bool snoop = (shared & snoop_bits) != 0;
  return needs_supplier_and_snoop ? supplier && snoop : supplier || snoop;
}

std::uint64_t OffcoreLayout::example_for(std::uint64_t filter) const {
  if (filter == 0) return request_bits | supplier_bits | snoop_bits;
  const std::uint64_t request = lowest_bit(filter & request_bits);
  if ((filter & any_response) != 0) return request | any_response;
  return request | lowest_bit(filter & supplier_bits) | lowest_bit(filter & snoop_bits);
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
  const std::string reason = info != nullptr && written ? info->write_fault(*written).value_or("")
                                                        : text::cat(name, " has no such register");
  return text::cat(written ? text::cat("writing ", text::hex(*written), " to ") : "reading ",
                   register_label(address.number), " faulted: ", reason);
}

std::string PmuDescription::register_label(RegisterNumber number) const {
  const RegisterInfo* info = find_register(number);
  return info != nullptr ? info->name : text::hex(number);
}

}  // namespace pmusim::model
