#include "model/x86/memory_filters.hpp"

#include <algorithm>
#include <utility>

#include "model/arch/text.hpp"
#include "model/observe/warning_kinds.hpp"

namespace pmusim::model::x86 {
namespace {

std::uint8_t as_level(std::size_t count) {
  return static_cast<std::uint8_t>(std::min<std::size_t>(count, 255));
}

}  // namespace

namespace msr = arch::x86::msr;

MemoryFilters::MemoryFilters(const sc_core::sc_module_name& name, const PmuDescription& cpu,
                             RegisterBank& msrs, Environment& environment)
    : sc_module(name), cpu_(cpu), environment_(environment), uses_(cpu.counters.size()) {
  if (cpu.offcore) {
    for (const std::uint64_t code : cpu.offcore->codes) {
      offcore_.push_back({code, environment.signals.intern(code).value()});
    }
  }
  for (unsigned n = 0; n < offcore_.size(); ++n) {
    msrs.attach(
        msr::offcore_response0 + n, [this, n] { return offcore_[n].filter; },
        [this, n](std::uint64_t value) {
          offcore_[n].filter = value;
          environment_.signals.follow_register(offcore_[n].signal, value);
        });
  }
  if (cpu.load_latency_code)
    slow_loads_ = environment.signals.intern(*cpu.load_latency_code).value();
  msrs.attach_storage(msr::load_latency, latency_threshold_);
}

void MemoryFilters::drive(const Work& work) {
  for (const Offcore& offcore : offcore_) {
    if (work.offcore.empty()) break;
    environment_.signals.give(offcore.signal);
    std::size_t count = 0;
    for (const OffcoreRequest& request : work.offcore) {
      if (cpu_.offcore->accepts(offcore.filter, request.bits)) count += request.count;
    }
    environment_.signals.set(offcore.signal, as_level(count));
  }
  if (slow_loads_ == Signal::none || work.loads.empty()) return;
  environment_.signals.give(slow_loads_);
  const auto slow = std::count_if(work.loads.begin(), work.loads.end(),
                                  [&](const Load& load) { return is_slow(load); });
  environment_.signals.set(slow_loads_, as_level(static_cast<std::size_t>(slow)));
}

void MemoryFilters::release(const Work& work) {
  for (const Offcore& offcore : offcore_) {
    if (!work.offcore.empty()) environment_.signals.set(offcore.signal, 0);
  }
  if (!work.loads.empty()) environment_.signals.set(slow_loads_, 0);
}

void MemoryFilters::review(const GeneralCounters& general) {
  for (unsigned n = 0; n < general.size(); ++n) {
    const Counter& counter = general.counter(n);
    if (counter.gate(Mode::user) != nullptr && counter.gate(Mode::kernel) != nullptr) continue;
    for (unsigned index = 0; index < offcore_.size(); ++index) {
      if (general.code(n) != offcore_[index].code) continue;
      const Use before =
          std::exchange(uses_[n], {general.select_writes(n), offcore_[index].filter});
      if (before.select_writes != uses_[n].select_writes || before.filter == uses_[n].filter)
        continue;
      environment_.journal.add(happening::Hazard{
          warning_kind::offcore_changed,
          text::cat("By cycle ", environment_.now(), ", MSR_OFFCORE_RSP_", index, " had gone from ",
                    text::hex(before.filter), " to ", text::hex(uses_[n].filter), " under ",
                    counter.name(),
                    ", whose count now mixes the two filters. Clear EN first, or give "
                    "each value a register of its own.")});
    }
  }
}

void MemoryFilters::reset() {
  for (Offcore& offcore : offcore_) {
    offcore.filter = 0;
    environment_.signals.follow_register(offcore.signal, 0);
  }
  latency_threshold_ = 0;
}

void MemoryFilters::add_probes(Probes& probes) const {
  for (unsigned n = 0; n < offcore_.size(); ++n) {
    probes.push_back({"pmu.filters", text::cat("OFFCORE_RSP_", n), &offcore_[n].filter, {0, 40}});
  }
  if (slow_loads_ != Signal::none) {
    probes.push_back({"pmu.filters", "PEBS_LD_LAT", &latency_threshold_, {0, 16}, "", true});
  }
}

}  // namespace pmusim::model::x86
