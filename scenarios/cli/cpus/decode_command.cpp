#include <iostream>

#include "model/arch/text.hpp"
#include "scenarios/cli/scenario_options.hpp"
#include "scenarios/runner/report/register_text.hpp"

namespace pmusim::cli {
namespace {

using text::cat;

/// A register that is not given should not hide what the others say, so it lets all count.
void open_all_gates(model::System& system) {
  const model::RegisterInfo* control = system.cpu().find_register("IA32_PERF_GLOBAL_CTRL");
  if (control != nullptr) system.core().write(control->number, control->settable);
  const model::RegisterInfo* freezes = system.cpu().find_register("MMCR0");
  if (freezes != nullptr) system.core().write(freezes->number, 0);
}

int decode(const Arguments& arguments) {
  if (arguments.operands.empty())
    throw UsageError("give register values, as in IA32_PERFEVTSEL0=0x53003c");
  model::System system(chosen_cpu(arguments), {.timing = Timing{}});
  const model::PmuDescription& cpu = system.cpu();
  open_all_gates(system);

  std::string out;
  for (const std::string& operand : arguments.operands) {
    const auto [name, written] = parse_assignment(operand, "IA32_PERFEVTSEL0=0x53003c");
    const model::RegisterInfo& info = runner::find_register(cpu, name);
    const std::uint64_t value = written.starts_with('-') ? 0 - parse_number(written.substr(1), name)
                                                         : parse_number(written, name);
    out += runner::register_text(info, value);
    if (info.read_only) continue;
    if (!system.core().write(info.number, value)) {
      out +=
          cat("  Writing this faults: ", info.write_fault(value).value_or(info.why_absent), ".\n");
    } else if (info.counter) {
      const model::Counter& counter = *system.hardware().counters()[*info.counter];
      out += cat("  ", counter.name(), " then holds ", text::hex(counter.value()), ", and ",
                 counter.describe_room(), ".\n");
    }
  }
  out += "\nWith these values:\n";
  for (unsigned counter = 0; counter < cpu.counters.size(); ++counter) {
    out += cat("  ", text::padded(cpu.counters[counter], 7), runner::counter_text(system, counter),
               '\n');
  }
  std::cout << out;
  return exit_success;
}

}  // namespace

Command decode_command() {
  return {
      "decode",
      "--cpu CPU REGISTER=VALUE... [OPTIONS]",
      "Say what register values mean, and what each counter would count.\n"
      "Registers that are not given are as at reset, except that none of them stops all counting.",
      {cpu_option, no_smt_option},
      "  pmusim decode --cpu nehalem IA32_PERFEVTSEL0=0x1c3010e 0x38d=0xb0\n"
      "  pmusim decode --cpu power4 MMCR0=0xd0e MMCR1=0x4a5675ac MMCRA=0x22000\n",
      decode};
}

}  // namespace pmusim::cli
