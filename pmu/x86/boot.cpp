#include "pmu/x86/boot.hpp"

#include "pmu/x86/amd_backend.hpp"
#include "pmu/x86/intel_backend.hpp"

namespace pmusim::driver::x86 {
namespace {

using arch::x86::Capabilities;
using arch::x86::Cpuid;

unsigned read_field(arch::Field field, std::uint64_t word) {
  return static_cast<unsigned>(field.of(word));
}

Features probe_amd(arch::Cpu& cpu, const Traits& traits) {
  const bool paired = Cpuid::amd_six_counters.in(cpu.cpuid(Cpuid::extended_features).ecx);
  return {.traits = traits,
          .general = traits.general_counters.value_or(paired ? 6 : 4),
          .width = traits.counter_width.value_or(48),
          .amd_paired_bank = paired};
}

Features probe_intel(arch::Cpu& cpu, const Traits& traits) {
  const CpuidResult leaf = cpu.cpuid(Cpuid::perfmon);
  const std::uint64_t capabilities = cpu.read(arch::x86::msr::capabilities);
  return {
      .traits = traits,
      .perfmon = traits.perfmon.value_or(read_field(Cpuid::version, leaf.eax)),
      .general = traits.general_counters.value_or(read_field(Cpuid::general_counters, leaf.eax)),
      .fixed = traits.fixed_counters.value_or(read_field(Cpuid::fixed_counters, leaf.edx)),
      .width = traits.counter_width.value_or(read_field(Cpuid::general_width, leaf.eax)),
      .full_width_writes = Capabilities::full_width_writes.in(capabilities),
      .lbr_format = traits.lbr_format.value_or(read_field(Capabilities::lbr_format, capabilities)),
      .pebs_format =
          traits.pebs_format.value_or(read_field(Capabilities::pebs_format, capabilities))};
}

const Traits* pick_traits(const arch::Identity& made_as, unsigned family, unsigned model) {
  const Traits* usual =
      made_as.beliefs ? made_as.beliefs.get() : find_traits(made_as.family, made_as.model);
  if (usual != nullptr && usual->is_for(family, model)) return usual;
  // Release 1.0 took model 71 for a Haswell and 85 for a Skylake, and its scenarios still may.
  const bool as_in_1_0 =
      (made_as.model == 60 && model == 71) || (made_as.model == 94 && model == 85);
  if (as_in_1_0) return usual;
  return find_traits(family, model);
}

}  // namespace

std::unique_ptr<Catalog> find_catalog(const arch::Identity& identity) {
  const Traits* traits =
      identity.beliefs ? identity.beliefs.get() : find_traits(identity.family, identity.model);
  return traits != nullptr ? std::make_unique<X86Catalog>(*traits) : nullptr;
}

OrRefusal<std::unique_ptr<Backend>> boot(const BackendContext& context) {
  const std::uint32_t signature = context.cpu.cpuid(Cpuid::signature).eax;
  const unsigned family =
      read_field(Cpuid::family, signature) + read_field(Cpuid::extra_family, signature);
  const unsigned model =
      read_field(Cpuid::high_model, signature) << 4 | read_field(Cpuid::low_model, signature);
  const Traits* traits = pick_traits(context.identity, family, model);
  if (traits == nullptr) {
    return Refusal{Errno::no_device,
                   text::cat("the driver does not know CPUID family ", family, ", model ", model)};
  }
  if (traits->amd) return std::make_unique<AmdBackend>(context, probe_amd(context.cpu, *traits));
  return std::make_unique<IntelBackend>(context, probe_intel(context.cpu, *traits));
}

}  // namespace pmusim::driver::x86
