// From a chip's row in the table to a CPU that can be built.
#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "model/x86/amd_pmu.hpp"
#include "model/x86/chips.hpp"
#include "model/x86/intel_pmu.hpp"

namespace pmusim::model::x86 {

PmuDescription describe(const Chip& usual, const CpuChoice& choice) {
  Chip chip = usual;
  if (!choice.smt) chip.general = chip.general_without_smt;
  chip.model = choice.model.value_or(chip.model);

  PmuDescription cpu{.name = chip.name,
                     .summary = chip.summary,
                     .identity = {arch::Architecture::x86, usual.family, usual.model},
                     .default_timing = {.pmi_latency = 30,
                                        .register_read = 20,
                                        .register_write = 40,
                                        .interrupt_entry = 100,
                                        .interrupt_return = 100},
                     .interrupt_vector = 0xffffffff81000000,
                     .kernel_text = 0xffffffff81000000,
                     .registers = register_map(chip),
                     .neutral_signals = chip.signals,
                     .offcore = offcore_layout(chip),
                     .load_latency_code = chip.load_latency_code};
  for (unsigned n = 0; n < chip.general; ++n) cpu.counters.push_back(text::cat("pmc", n));
  for (unsigned n = 0; n < chip.fixed; ++n) cpu.counters.push_back(text::cat("fixed", n));

  if (chip.vendor == Vendor::intel) {
    cpu.wire_of = [](std::uint64_t code) -> std::optional<std::uint64_t> {
      // A driver's name for the reference clock; all clocks run at one rate.
      return (code & 0xffff) == 0x0300 ? 0x003c : code & 0xffff;
    };
  } else {
    cpu.wire_of = [](std::uint64_t code) -> std::optional<std::uint64_t> {
      return code & arch::x86::EventSelect::code;
    };
  }
  cpu.build = [chip = std::move(chip)](const char* name, const PmuDescription& model,
                                       Environment& environment) -> std::unique_ptr<PmuModule> {
    if (chip.vendor == Vendor::amd) return std::make_unique<AmdPmu>(name, chip, model, environment);
    return std::make_unique<IntelPmu>(name, chip, model, environment);
  };
  return cpu;
}

}  // namespace pmusim::model::x86
