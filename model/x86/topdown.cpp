#include "model/x86/topdown.hpp"

#include <algorithm>

#include "model/arch/text.hpp"

namespace pmusim::model::x86 {
namespace {

using arch::x86::Metrics;

struct Metric {
  const char* name;
  Signal signal;  ///< The back end has none: it gets what the others leave.
};

constexpr std::array<Metric, Metrics::most> all_metrics{
    {{"retiring", Signal::uops_retired},
     {"bad_spec", signals::bad_speculation},
     {"fe_bound", signals::frontend_bound},
     {"be_bound", Signal::none},
     {"heavy_ops", signals::heavy_ops},
     {"br_mispredict", signals::mispredict_slots},
     {"fetch_lat", signals::fetch_latency},
     {"mem_bound", signals::memory_bound}}};

}  // namespace

void Topdown::define_registers(RegisterTable::Of<Topdown> registers, const Chip& chip) {
  std::vector<FieldInfo> fields;
  for (unsigned n = 0; n < chip.metrics; ++n)
    fields.push_back({all_metrics[n].name, Metrics::share(n)});
  registers
      .add({.name = "IA32_PERF_METRICS",
            .number = arch::x86::msr::metrics,
            .settable = bits_of(fields),
            .fields = fields,
            .other_name = "PERF_METRICS"},
           &Topdown::read, &Topdown::write)
      .at_rdpmc(arch::x86::rdpmc_metrics);
}

Topdown::Topdown(const sc_core::sc_module_name& name, const Chip& chip, RegisterBank& msrs,
                 const Counter& slots, const GlobalControl& global)
    : sc_module(name), chip_(chip), slots_(slots), global_(global) {
  msrs.adopt(*this);
}

void Topdown::share_out(const Span& span, Cycle cycles) {
  const auto varies = [&span](const Metric& metric) { return span.lane(metric.signal) != nullptr; };
  if (span.lane(slots_.rule().signal) == nullptr &&
      std::none_of(all_metrics.begin(), all_metrics.end(), varies)) {
    return add(span, 0, cycles);
  }
  for (Cycle cycle = 0; cycle < cycles; ++cycle) add(span, cycle, 1);
}

void Topdown::add(const Span& span, Cycle cycle, Cycle times) {
  const auto claimed = [&](unsigned n) {
    return unsigned{span.value(all_metrics[n].signal, cycle)};
  };
  unsigned left = slots_.rule().input(span, cycle);
  for (unsigned n = 0; n < Metrics::first_level; ++n) {
    const unsigned slots = n == Metrics::backend_bound ? left : std::min(claimed(n), left);
    left -= slots;
    totals_[n] += times * slots;
    const unsigned part = n + Metrics::first_level;
    if (part < chip_.metrics) totals_[part] += times * std::min(claimed(part), slots);
  }
}

Topdown::Wide Topdown::all_slots() const { return Wide{wraps_} << chip_.width | slots_.value(); }

std::uint64_t Topdown::read() const {
  const Wide slots = all_slots();
  if (slots == 0 || totals_ == decltype(totals_){}) return 0;
  std::uint64_t value = 0;
  std::uint64_t left = Metrics::whole;
  for (unsigned n = 0; n < chip_.metrics; ++n) {
    const auto share = static_cast<std::uint64_t>(
        std::min<Wide>(Wide{totals_[n]} * Metrics::whole / slots, Metrics::whole));
    value |= Metrics::share(n).holding(n == Metrics::backend_bound ? left : share);
    left -= std::min(left, share);
  }
  return value;
}

/// Rounding up lets a saved value read back.
void Topdown::write(std::uint64_t value) {
  for (unsigned n = 0; n < chip_.metrics; ++n) {
    totals_[n] = static_cast<std::uint64_t>(
        (Metrics::share(n).of(value) * all_slots() + Metrics::whole - 1) / Metrics::whole);
  }
}

void Topdown::reset() {
  totals_ = {};
  wraps_ = 0;
}

void Topdown::expose(LoopState& state) {
  for (std::uint64_t& total : totals_) state.growing(total);
}

UnitView Topdown::view() const {
  UnitView view{"topdown",
                {text::cat("the metrics are ", is_enabled() ? "enabled" : "off", "; fixed3 has ",
                           text::counted(slots_.value(), "slot"))}};
  const std::uint64_t shares = read();
  for (unsigned n = 0; n < chip_.metrics; ++n) {
    view.lines.push_back(
        text::cat("  ", text::padded(all_metrics[n].name, 14),
                  text::right_aligned(std::to_string(Metrics::share(n).of(shares)), 3), "/255  ",
                  text::counted(totals_[n], "slot")));
  }
  return view;
}

void Topdown::add_probes(Probes& probes) const {
  for (unsigned n = 0; n < chip_.metrics; ++n) {
    probes.push_back({scope_of(*this), all_metrics[n].name, &totals_[n], {}, "topdown", true});
  }
}

}  // namespace pmusim::model::x86
