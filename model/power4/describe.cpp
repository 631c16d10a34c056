#include "model/power4/describe.hpp"

#include <stdexcept>

#include "model/arch/text.hpp"
#include "model/power4/power4_pmu.hpp"

namespace pmusim::model::power4 {
namespace {

class Power4Blueprint final : public Blueprint {
 public:
  explicit Power4Blueprint(bool is_plus) : is_plus_(is_plus) {}

  /// Call this once.
  std::vector<RegisterInfo> define_registers() {
    Power4Pmu::define_registers(registers_);
    return registers_.finish();
  }

  std::optional<std::uint64_t> wire_of(std::uint64_t code) const override {
    return power4::wire_of(code);
  }
  std::string_view wire_name(std::uint64_t wire) const override { return ibm_name(wire); }
  std::unique_ptr<PmuModule> build(const char* name, const PmuDescription& cpu,
                                   Environment& environment) const override {
    return std::make_unique<Power4Pmu>(name, is_plus_, cpu, registers_, environment);
  }

 private:
  bool is_plus_;
  RegisterTable registers_;
};

}  // namespace

PmuDescription describe(const CpuChoice& choice) {
  const bool is_plus = text::same_name(choice.name, plus_name);
  const std::string name(is_plus ? plus_name : cpu_name);
  if (choice.model) {
    throw std::invalid_argument(name +
                                " has no CPUID, so it cannot present a \"model\"; leave that out");
  }
  auto blueprint = std::make_shared<Power4Blueprint>(is_plus);
  PmuDescription cpu{.name = name,
                     .summary = is_plus ? "IBM POWER4+" : "IBM POWER4",
                     .identity = {arch::Architecture::power4, 0, is_plus ? 1U : 0U},
                     .default_timing = {.pmi_latency = 20,
                                        .register_read = 4,
                                        .register_write = 8,
                                        .interrupt_entry = 30,
                                        .interrupt_return = 30},
                     .interrupt_vector = 0xf00,
                     .kernel_text = arch::power4::kernel_base,
                     .registers = blueprint->define_registers(),
                     .neutral_signals = {{Signal::cycles, 0x0007},
                                         {Signal::instructions, 0x1001},
                                         {Signal::branches, 0x0330},
                                         {Signal::branch_misses, 0x0331},
                                         {Signal::l1d_loads, 0x8c10},
                                         {Signal::l1d_load_misses, 0x3c10},
                                         {Signal::l1d_stores, 0x7c10},
                                         {Signal::l1d_store_misses, 0x0c13},
                                         {Signal::dtlb_load_misses, 0x0904},
                                         {Signal::itlb_load_misses, 0x0900}}};
  for (unsigned pmc = 1; pmc <= arch::power4::pmc_count; ++pmc)
    cpu.counters.push_back(text::cat("pmc", pmc));
  cpu.blueprint = std::move(blueprint);
  return cpu;
}

}  // namespace pmusim::model::power4
