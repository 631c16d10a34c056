// Intel's architectural LBR: entry 0 is the newest, and IA32_LBR_CTL both filters and enables.
#include "pmu/x86/records/lbr_unit.hpp"

namespace pmusim::driver::x86 {
namespace {

using arch::x86::ArchLbrControl;
using arch::x86::ArchLbrInfo;
using arch::x86::DebugControl;
namespace msr = arch::x86::msr;

class ArchitecturalLbr final : public LbrUnit {
 public:
  ArchitecturalLbr(arch::Cpu& cpu, const Features& pmu) : cpu_(cpu), depth_(pmu.traits.lbr_depth) {}

  RegisterNumber from_register(unsigned entry) const override {
    return msr::arch_lbr_from0 + entry;
  }
  RegisterNumber to_register(unsigned entry) const override { return msr::arch_lbr_to0 + entry; }

  void empty() override { cpu_.write(msr::arch_lbr_depth, depth_); }

  void start(std::uint64_t config, bool freeze) override {
    const arch::Field flag = DebugControl::freeze_lbr;
    cpu_.write(msr::debug_control, flag.replaced(cpu_.read(msr::debug_control), freeze ? 1 : 0));
    cpu_.write(msr::arch_lbr_control, arch_lbr_control(config) | ArchLbrControl::enable.mask());
  }

  void stop() override { cpu_.write(msr::arch_lbr_control, 0); }
  Saved hold() override { return hold_by(cpu_, msr::arch_lbr_control, ArchLbrControl::enable); }

  LbrStack read(std::uint64_t config) override {
    LbrStack stack;
    for (unsigned entry = 0; entry < depth_; ++entry) {
      const auto origin = cpu_.lbr_origin(entry);
      const auto words = read_entry(entry);
      if (!words) break;
      stack.emplace_back(decode(*words, config)).origin = origin;
    }
    return stack;
  }

  LbrEntry decode(const LbrWords& words, std::uint64_t /*config*/) const override {
    const bool missed = ArchLbrInfo::mispredicted.in(words.info);
    const std::uint64_t cycles =
        ArchLbrInfo::cycles_valid.in(words.info) ? ArchLbrInfo::cycles.of(words.info) : 0;
    return {.branch = {words.from, words.to, missed, static_cast<std::uint16_t>(cycles), !missed},
            .kind = ArchLbrInfo::kind_of(ArchLbrInfo::type.of(words.info))};
  }

  Saved save() override {
    Saved saved;
    unsigned entry = 0;
    for (; entry < depth_; ++entry) {
      const auto words = read_entry(entry);
      if (!words) break;
      saved.insert(saved.end(), {{from_register(entry), words->from},
                                 {to_register(entry), words->to},
                                 {msr::arch_lbr_info0 + entry, words->info}});
    }
    // The entries that were not saved must be emptied first.
    if (entry < depth_) saved.insert(saved.begin(), {msr::arch_lbr_depth, depth_});
    return saved;
  }

 private:
  std::optional<LbrWords> read_entry(unsigned entry) {
    const std::uint64_t from = cpu_.read(from_register(entry));
    if (from == 0) return std::nullopt;
    return LbrWords{from, cpu_.read(to_register(entry)), cpu_.read(msr::arch_lbr_info0 + entry)};
  }

  arch::Cpu& cpu_;
  unsigned depth_;
};

}  // namespace

std::unique_ptr<LbrUnit> make_architectural_lbr(arch::Cpu& cpu, const Features& pmu) {
  return std::make_unique<ArchitecturalLbr>(cpu, pmu);
}

}  // namespace pmusim::driver::x86
