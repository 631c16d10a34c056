#include "model/power4/power4_pmu.hpp"

#include "model/arch/text.hpp"

namespace pmusim::model::power4 {

using arch::power4::pmc_count;
using arch::power4::Select;

Power4Pmu::Power4Pmu(const sc_core::sc_module_name& name, bool is_plus, const PmuDescription& cpu,
                     const RegisterTable& table, Environment& environment)
    : PmuModule(name, "sprs", cpu, table, environment),
      control_("control", is_plus, environment),
      bus_("muxes", environment.signals.table()),
      counters_("counters", cpu.counters, environment),
      sampler_("sampler", environment.signals.table()) {
  registers().adopt(*this);
  registers().adopt(control_);
  registers().adopt(bus_);
  registers().adopt(counters_);
  registers().adopt(sampler_);
  registers().after_writes([this] { follow_registers(); });
  reset();
}

void Power4Pmu::follow_registers() {
  constexpr std::uint64_t selects = Select::field(0).mask() | Select::field(1).mask();
  const arch::power4::Mmcrs now{control_.mmcr0() & selects, bus_.mmcr1(), sampler_.mmcra};
  if (connected_ != now) {
    connected_ = now;
    bus_.set_sampling(sampler_.is_enabled());
    counters_.connect(now, bus_);
  }
  test_condition();
}

void Power4Pmu::test_condition() {
  control_.test_condition(counters_.negative());
  counters_.set_gates(control_.gate(Mode::user), control_.gate(Mode::kernel));
}

Counted Power4Pmu::count(const Span& span, Cycle limit) {
  const Counted counted = counters_.count(span, limit);
  bus_.observe(span, counted.cycles - 1);
  if (sampler_.is_enabled() && control_.gate(span.mode) == nullptr) {
    sampler_.follow(span, counted.cycles);
  }
  return counted;
}

void Power4Pmu::react(const Span& span, const Counted& counted) {
  for (unsigned pmc = 0; pmc < pmc_count; ++pmc) {
    if (!arch::Flag{pmc}.in(counted.overflows)) continue;
    environment().journal.add(happening::Overflow{pmc, control_.interrupts(pmc)});
  }
  // A write in the same cycle lands first, and may take the condition away.
  if (!span.ends_in_write) test_condition();
}

void Power4Pmu::on_interrupt(const InterruptFrame& frame) {
  srr0_ = frame.ip;
  srr1_ = arch::power4::Srr1::user.when(frame.mode == Mode::user);
}

void Power4Pmu::reset() {
  control_.reset();
  bus_.write_mmcr1(0);
  counters_.reset();
  sampler_.reset();
  srr0_ = srr1_ = 0;
  follow_registers();
}

void Power4Pmu::expose(LoopState& state) {
  for (Counter* counter : counters_.all()) counter->expose(state);
  sampler_.expose(state);
}

std::vector<std::string> Power4Pmu::probes_on_path(unsigned counter) const {
  using arch::power4::Mmcr1;
  const Selection& selection = counters_.selection(counter);
  std::vector<std::string> path;
  if (const auto lane = selection.lane) {
    if (!Mmcr1::lane_gps(*lane).in(bus_.mmcr1())) {
      path.push_back(text::cat("ttm", Mmcr1::lane_ttm(*lane).of(bus_.mmcr1())));
    }
    path.insert(path.end(), {text::cat("lane", *lane), text::cat("lane", *lane, "_wires")});
  }
  if (selection.select != Select::off) path.push_back(counters_.all()[counter]->name() + "_select");
  return path;
}

std::string Power4Pmu::route_to(unsigned counter) const {
  return describe_path(counter, counters_.selection(counter), bus_);
}

std::vector<UnitView> Power4Pmu::views() const {
  UnitView view{"muxes", {}};
  bus_.describe(view.lines);
  for (unsigned pmc = 0; pmc < pmc_count; ++pmc) {
    const std::string route = route_to(pmc);
    view.lines.push_back(
        text::cat(counters_.all()[pmc]->name(), "   ", route.empty() ? "off" : route));
  }
  return {view};
}

void Power4Pmu::add_probes(Probes& probes) const {
  control_.add_probes(probes);
  bus_.add_probes(probes);
  counters_.add_probes(probes);
  sampler_.add_probes(probes);
  probes.push_back({scope_of(*this), "SRR0", &srr0_, {}, "sampling"});
  probes.push_back({scope_of(*this), "SRR1", &srr1_});
}

}  // namespace pmusim::model::power4
