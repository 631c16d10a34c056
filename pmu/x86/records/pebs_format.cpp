#include "pmu/x86/records/pebs_format.hpp"

namespace pmusim::driver::x86 {
namespace {

using arch::x86::AdaptiveRecord;
using arch::x86::PebsDataConfig;
using arch::x86::PebsEnable;
using arch::x86::PebsRecord;

/// Formats 0 to 3: every record is alike.
class FixedSizeRecords final : public PebsFormat {
 public:
  explicit FixedSizeRecords(const Features& pmu) : pmu_(pmu) {}

  std::uint64_t enable_bits(const Event& event) const override {
    const std::uint64_t counter = arch::bit(event.slot->counter);
    const std::uint64_t code = event.slot->code & arch::x86::EventSelect::code;
    return counter |
           PebsEnable::load_latency.holding(pmu_.traits.is_load_latency(code) ? counter : 0) |
           PebsEnable::precise_store.when(code == pmu_.traits.precise_store_code);
  }

  std::uint64_t groups_for(const Event& /*event*/) const override { return 0; }
  Address record_size(std::uint64_t /*groups*/) const override {
    return PebsRecord::size(pmu_.pebs_format);
  }

  PebsEntry parse(const arch::Cpu& cpu, Address record) const override {
    const Address size = record_size(0);
    const auto word = [&](Address offset) { return offset < size ? cpu.load(record + offset) : 0; };
    PebsEntry entry{.size = size,
                    .counters = pmu_.pebs_format == 0 ? 1 : word(PebsRecord::status),
                    .next_ip = word(PebsRecord::ip),
                    .data_address = word(PebsRecord::data_address),
                    .data_source = word(PebsRecord::data_source),
                    .latency = word(PebsRecord::latency)};
    if (pmu_.pebs_format >= 2) entry.eventing_ip = word(PebsRecord::eventing_ip);
    return entry;
  }

 private:
  const Features& pmu_;
};

/// Format 4: a record holds the groups that were asked for, and says which.
class AdaptiveRecords final : public PebsFormat {
 public:
  explicit AdaptiveRecords(const Features& pmu) : traits_(pmu.traits) {}

  std::uint64_t enable_bits(const Event& event) const override {
    return arch::bit(event.slot->counter);
  }

  std::uint64_t groups_for(const Event& event) const override {
    // The next ip, which `:p` reports, is among the registers.
    const std::uint64_t groups = PebsDataConfig::memory.mask() |
                                 PebsDataConfig::registers.when(event.modifiers().precise == 1);
    if (!event.request.branches) return groups;
    return groups | PebsDataConfig::lbr.mask() |
           PebsDataConfig::last_lbr_entry.holding(traits_.lbr_depth - 1);
  }

  Address record_size(std::uint64_t groups) const override { return AdaptiveRecord::size(groups); }

  PebsEntry parse(const arch::Cpu& cpu, Address record) const override {
    const auto word = [&](Address offset) { return cpu.load(record + offset); };
    const std::uint64_t header = word(0);
    const std::uint64_t groups = AdaptiveRecord::config.of(header);
    PebsEntry entry{.size = AdaptiveRecord::bytes.of(header),
                    .counters = word(AdaptiveRecord::counters),
                    .eventing_ip = word(AdaptiveRecord::eventing_ip)};
    if (PebsDataConfig::memory.in(groups)) {
      constexpr Address memory = AdaptiveRecord::memory_at;
      const bool split = traits_.pebs_cache_latency;
      entry.data_address = word(memory + AdaptiveRecord::data_address);
      entry.data_source =
          word(memory + AdaptiveRecord::data_source) & arch::low_bits(split ? 8 : 6);
      entry.latency = (split ? AdaptiveRecord::cache_latency : AdaptiveRecord::whole_latency)
                          .of(word(memory + AdaptiveRecord::latency));
    }
    if (PebsDataConfig::registers.in(groups))
      entry.next_ip = word(AdaptiveRecord::registers_at(groups) + AdaptiveRecord::next_ip);
    std::vector<LbrWords>& lbr = entry.lbr.emplace();
    for (unsigned age = 0; age < PebsDataConfig::lbr_entries(groups); ++age) {
      const Address at = AdaptiveRecord::lbr_at(groups) + age * AdaptiveRecord::lbr_entry_size;
      lbr.push_back({word(at + AdaptiveRecord::from), word(at + AdaptiveRecord::to),
                     word(at + AdaptiveRecord::info)});
    }
    return entry;
  }

 private:
  const Traits& traits_;
};

}  // namespace

std::unique_ptr<PebsFormat> make_pebs_format(const Features& pmu) {
  if (pmu.has_adaptive_pebs()) return std::make_unique<AdaptiveRecords>(pmu);
  return std::make_unique<FixedSizeRecords>(pmu);
}

}  // namespace pmusim::driver::x86
