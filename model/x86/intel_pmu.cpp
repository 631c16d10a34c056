#include "model/x86/intel_pmu.hpp"

#include "model/arch/text.hpp"
#include "model/observe/narration.hpp"

namespace pmusim::model::x86 {

using arch::Flag;
using arch::x86::DebugControl;
namespace msr = arch::x86::msr;

IntelPmu::IntelPmu(const sc_core::sc_module_name& name, const Chip& chip, const PmuDescription& cpu,
                   Environment& environment)
    : PmuModule(name, "msrs", cpu, environment),
      chip_(chip),
      cpu_(cpu),
      general_("general", chip, environment),
      fixed_("fixed", chip, registers()),
      global_("global", chip, registers(), environment),
      lbr_("lbr", chip, registers(), global_, environment),
      filters_("filters", cpu, registers(), environment),
      pebs_("pebs", chip, registers(), general_, global_, filters_, environment),
      lvtpc_("lvtpc", true, registers(), environment) {
  for (unsigned n = 0; n < general_.size(); ++n) attach_general_counter(n);
  for (unsigned n = 0; n < fixed_.size(); ++n) counters_.push_back(&fixed_.counter(n));

  constexpr std::uint64_t counters_exist = 0x880;
  registers().attach(msr::misc_enable, [] { return counters_exist; });
  registers().attach(msr::capabilities, [this] { return capabilities(chip_); });
  registers().attach(msr::in_use, [this] { return in_use(); });
  registers().attach_cpuid(
      [this](std::uint32_t leaf, std::uint32_t subleaf) { return cpuid(chip_, leaf, subleaf); });
  registers().after_writes([this] { update_gates(); });
  update_gates();
}

void IntelPmu::attach_general_counter(unsigned n) {
  counters_.push_back(&general_.counter(n));
  const auto read = [this, n] { return general_.counter(n).value(); };
  const auto write = [this, n](std::uint64_t value) {
    general_.counter(n).write(value);
    pebs_.disarm(n);
    filters_.forget(n);
  };
  registers().attach(msr::full_width_pmc0 + n, read, write);
  registers().attach(msr::pmc0 + n, read, [write](std::uint64_t value) {
    write(static_cast<std::uint64_t>(arch::sign_extend(value, 32)));
  });
  registers().attach_rdpmc(n, msr::pmc0 + n);
  registers().attach(
      msr::event_select0 + n, [this, n] { return general_.select(n); },
      [this, n](std::uint64_t value) { general_.write_select(n, value); });
}

Counted IntelPmu::count(const Span& span, Cycle limit) {
  if (span.work != nullptr) filters_.drive(*span.work);
  if (pebs_.is_armed()) limit = pebs_.reach(span, limit);
  Counted counted = count_until_overflow(counters_, span, limit);
  if (!span.branches.empty()) lbr_.record(span, counted.cycles);
  if (span.work != nullptr) filters_.release(*span.work);
  counted.eventful = counted.eventful || pebs_.is_armed();
  return counted;
}

void IntelPmu::react(const Span& span, const Counted& counted) {
  const bool counter_asks = note_overflows(counted.overflows);
  if (pebs_.finish_cycle(span, counted.cycles, counted.overflows) || counter_asks) request_pmi();
}

bool IntelPmu::interrupts(unsigned counter) const {
  return counter < general_.size() ? general_.interrupts(counter)
                                   : fixed_.interrupts(counter - general_.size());
}

/// True if one of them asks for a PMI.
bool IntelPmu::note_overflows(CounterMask overflows) {
  bool asks = false;
  for (unsigned counter = 0; counter < counters_.size(); ++counter) {
    if (!Flag{counter}.in(overflows)) continue;
    global_.set_status(global_.bit_of(counter).mask());
    environment().journal.add(happening::Overflow{counter, interrupts(counter)});
    asks = asks || interrupts(counter);
  }
  return asks;
}

void IntelPmu::request_pmi() {
  // The freezes follow the request, even one that LVTPC then loses.
  if (DebugControl::freeze_lbr.in(lbr_.debug_control())) lbr_.freeze();
  if (DebugControl::freeze_counters.in(lbr_.debug_control())) {
    global_.freeze_counters();
    update_gates();
  }
  lvtpc_.request_pmi();
}

void IntelPmu::update_gates() {
  for (unsigned n = 0; n < general_.size(); ++n) {
    const Gate global = global_.gate(n);
    general_.update_gates(n, global != nullptr ? global : pebs_.gate(n));
  }
  for (unsigned n = 0; n < fixed_.size(); ++n) {
    fixed_.update_gates(n, global_.gate(general_.size() + n));
  }
  filters_.review(general_);
}

std::uint64_t IntelPmu::in_use() const {
  constexpr Flag pmi_in_use{63};
  std::uint64_t bits = pmi_in_use.when(pebs_.enabled() != 0);
  for (unsigned counter = 0; counter < counters_.size(); ++counter) {
    const bool used = counter < general_.size()
                          ? arch::x86::EventSelect::event.of(general_.select(counter)) != 0
                          : fixed_.has_ring(counter - general_.size());
    bits |= global_.bit_of(counter).when(used) | pmi_in_use.when(interrupts(counter));
  }
  return bits;
}

void IntelPmu::reset() {
  general_.reset();
  fixed_.reset();
  global_.reset();
  lbr_.reset();
  filters_.reset();
  pebs_.reset();
  lvtpc_.reset();
  update_gates();
}

void IntelPmu::expose(LoopState& state) {
  for (Counter* counter : counters_) counter->expose(state);
  lbr_.expose(state);
  pebs_.expose(state);
}

std::string IntelPmu::route_to(unsigned counter) const {
  if (counter >= general_.size()) return {};
  const auto through = [&](RegisterNumber number) {
    const RegisterInfo& info = *cpu_.find_register(number);
    const std::string fields = set_fields(info, peek(number).value());
    return text::cat("filtered by ", info.name, " (", fields.empty() ? "0" : fields, ')');
  };
  for (unsigned n = 0; n < chip_.offcore.codes.size(); ++n) {
    if (general_.code(counter) == chip_.offcore.codes[n])
      return through(msr::offcore_response0 + n);
  }
  return general_.code(counter) == chip_.load_latency_code ? through(msr::load_latency) : "";
}

std::optional<arch::BranchOrigin> IntelPmu::lbr_origin(unsigned entry) const {
  return lbr_.origin(entry);
}

void IntelPmu::add_probes(Probes& probes) const {
  lvtpc_.add_probes(probes);
  general_.add_probes(probes);
  fixed_.add_probes(probes);
  global_.add_probes(probes);
  lbr_.add_probes(probes);
  filters_.add_probes(probes);
  pebs_.add_probes(probes);
}

}  // namespace pmusim::model::x86
