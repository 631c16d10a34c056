// AMD's LbrExtV2: entry 0 is the newest, and there are no cycles, kinds or call stack.
#include "pmu/x86/records/lbr_unit.hpp"

namespace pmusim::driver::x86 {
namespace {

using arch::x86::AmdLbr;
using arch::x86::DebugControl;
namespace msr = arch::x86::msr;

class AmdLbrUnit final : public LbrUnit {
 public:
  AmdLbrUnit(arch::Cpu& cpu, const Features& pmu) : cpu_(cpu), pmu_(pmu) {}

  RegisterNumber from_register(unsigned entry) const override { return msr::amd_lbr0 + 2 * entry; }
  RegisterNumber to_register(unsigned entry) const override { return from_register(entry) + 1; }

  void empty() override {
    for (unsigned entry = 0; entry < pmu_.traits.lbr_depth; ++entry) {
      cpu_.write(from_register(entry), 0);
      cpu_.write(to_register(entry), 0);
    }
    cpu_.write(msr::amd_lbr_select, 0);
  }

  void start(std::uint64_t config, bool freeze) override {
    cpu_.write(msr::amd_lbr_select, config);
    if (freeze) set(msr::debug_control, DebugControl::freeze_lbr, true);
    set(msr::amd_debug_extension, AmdLbr::enable, true);
  }

  void stop() override {
    set(msr::amd_debug_extension, AmdLbr::enable, false);
    if (pmu_.lbr_freezes) set(msr::debug_control, DebugControl::freeze_lbr, false);
  }

  Saved hold() override { return hold_by(cpu_, msr::amd_debug_extension, AmdLbr::enable); }

  LbrStack read(std::uint64_t config) override {
    LbrStack stack;
    for (unsigned entry = 0; entry < pmu_.traits.lbr_depth; ++entry) {
      const auto origin = cpu_.lbr_origin(entry);
      const LbrWords words{cpu_.read(from_register(entry)), cpu_.read(to_register(entry))};
      const bool is_filled = AmdLbr::valid.in(words.to) || AmdLbr::speculative.in(words.to);
      if (is_filled && !AmdLbr::faulty.in(words.to))
        stack.emplace_back(decode(words, config)).origin = origin;
    }
    return stack;
  }

  LbrEntry decode(const LbrWords& words, std::uint64_t /*config*/) const override {
    const auto address = [](std::uint64_t word) {
      return static_cast<Address>(arch::sign_extend(word, AmdLbr::address.width));
    };
    const bool missed = AmdLbr::mispredicted.in(words.from);
    return {{.from = address(words.from),
             .to = address(words.to),
             .mispredicted = missed,
             .predicted = !missed}};
  }

 private:
  void set(RegisterNumber number, arch::Flag flag, bool on) {
    cpu_.write(number, (cpu_.read(number) & ~flag.mask()) | flag.when(on));
  }

  arch::Cpu& cpu_;
  const Features& pmu_;
};

}  // namespace

std::unique_ptr<LbrUnit> make_amd_lbr(arch::Cpu& cpu, const Features& pmu) {
  return std::make_unique<AmdLbrUnit>(cpu, pmu);
}

}  // namespace pmusim::driver::x86
