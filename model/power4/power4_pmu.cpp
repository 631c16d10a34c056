#include "model/power4/power4_pmu.hpp"

#include "model/arch/text.hpp"

namespace pmusim::model::power4 {

using arch::power4::pmc_count;
using arch::power4::Select;
namespace spr = arch::power4::spr;

Power4Pmu::Power4Pmu(const sc_core::sc_module_name& name, const PmuDescription& cpu,
                     Environment& environment)
    : PmuModule(name, "sprs", cpu, environment),
      control_("control", environment),
      bus_("muxes", environment.signals.table()),
      counters_("counters", cpu.counters, environment),
      sampler_("sampler", environment.signals.table()) {
  attach_with_view(spr::mmcr0, control_.mmcr0(),
                   [this](std::uint64_t value) { control_.write_mmcr0(value); });
  attach_with_view(spr::mmcr1, bus_.mmcr1(),
                   [this](std::uint64_t value) { bus_.write_mmcr1(value); });
  for (const auto& [number, word] : {std::pair{spr::mmcra, &sampler_.mmcra},
                                     {spr::siar, &sampler_.siar},
                                     {spr::sdar, &sampler_.sdar}}) {
    attach_with_view(number, *word, [word = word](std::uint64_t value) { *word = value; });
  }
  for (unsigned pmc = 0; pmc < pmc_count; ++pmc) {
    attach_with_view(spr::pmc1 + pmc, counters_.all()[pmc]->value(),
                     [this, pmc](std::uint64_t value) { counters_.write(pmc, value); });
  }
  registers().attach_storage(spr::srr0, srr0_);
  registers().attach_storage(spr::srr1, srr1_);
  registers().after_writes([this] { follow_registers(); });
  reset();
}

void Power4Pmu::attach_with_view(RegisterNumber number, const std::uint64_t& word,
                                 RegisterBank::Writer writer) {
  const auto reader = [&word] { return word; };
  registers().attach(number, reader, std::move(writer));
  registers().attach(spr::view_of(number), reader);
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
  probes.push_back({"pmu", "SRR0", &srr0_, {}, "sampling"});
  probes.push_back({"pmu", "SRR1", &srr1_});
}

}  // namespace pmusim::model::power4
