// The CPUID leaves that describe the PMU. All others read as 0.
#include "model/arch/x86.hpp"
#include "model/x86/chips.hpp"

namespace pmusim::model::x86 {
namespace {

using arch::x86::Cpuid;

constexpr std::uint32_t narrow(std::uint64_t value) { return static_cast<std::uint32_t>(value); }

constexpr std::uint32_t letters(std::string_view four) {
  return narrow(std::uint64_t(four[0]) | std::uint64_t(four[1]) << 8 |
                std::uint64_t(four[2]) << 16 | std::uint64_t(four[3]) << 24);
}

CpuidResult signature(const Chip& chip) {
  constexpr unsigned extended_family = 0xf;
  constexpr arch::Flag has_capabilities{15}, has_debug_store{21};
  const unsigned family = std::min(chip.family, extended_family);
  const bool intel = chip.vendor == Vendor::intel;
  return {.eax = narrow(Cpuid::low_model.holding(chip.model) | Cpuid::family.holding(family) |
                        Cpuid::high_model.holding(chip.model >> 4) |
                        Cpuid::extra_family.holding(chip.family - family)),
          .ecx = narrow(has_capabilities.when(intel)),
          .edx = narrow(has_debug_store.when(intel))};
}

CpuidResult perfmon(const Chip& chip) {
  constexpr unsigned architectural_events = 7;
  if (chip.perfmon == 0) return {};
  return {.eax = narrow(Cpuid::version.holding(chip.perfmon) |
                        Cpuid::general_counters.holding(chip.general) |
                        Cpuid::general_width.holding(chip.width) |
                        Cpuid::event_bits.holding(architectural_events)),
          .edx = narrow(Cpuid::fixed_counters.holding(chip.fixed) |
                        Cpuid::fixed_width.holding(chip.width))};
}

}  // namespace

CpuidResult cpuid(const Chip& chip, std::uint32_t leaf) {
  switch (leaf) {
    case 0:
      return chip.vendor == Vendor::intel
                 ? CpuidResult{Cpuid::perfmon, letters("Genu"), letters("ntel"), letters("ineI")}
                 : CpuidResult{Cpuid::signature, letters("Auth"), letters("cAMD"), letters("enti")};
    case Cpuid::signature:
      return signature(chip);
    case Cpuid::perfmon:
      return perfmon(chip);
    case Cpuid::extended:
      return {.eax = Cpuid::extended_features};
    case Cpuid::extended_features:
      return {.ecx = narrow(Cpuid::amd_six_counters.when(chip.amd_paired_bank))};
    default:
      return {};
  }
}

}  // namespace pmusim::model::x86
