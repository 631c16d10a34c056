#include "model/power4/counter_bank.hpp"

#include "model/device/board/pmu_module.hpp"

namespace pmusim::model::power4 {

using arch::power4::Pmc;

CounterBank::CounterBank(const sc_core::sc_module_name& name, std::span<const std::string> names,
                         Environment& environment)
    : sc_module(name), environment_(environment) {
  counters_.reserve(pointers_.size());
  for (unsigned pmc = 0; pmc < pointers_.size(); ++pmc) {
    pointers_[pmc] = &counters_.emplace_back(names[pmc], Pmc::value.width, Pmc::negative.mask());
  }
}

CounterMask CounterBank::negative() const {
  CounterMask mask = 0;
  for (unsigned pmc = 0; pmc < counters_.size(); ++pmc) {
    if (Pmc::negative.in(counters_[pmc].value())) mask |= CounterMask{1} << pmc;
  }
  return mask;
}

void CounterBank::write(unsigned pmc, std::uint64_t value) {
  if (arch::Flag{pmc}.in(turned_negative_ | negative())) {
    environment_.journal.add(happening::Acknowledge{pmc});
  }
  turned_negative_ &= ~(CounterMask{1} << pmc);
  counters_[pmc].write(value);
}

void CounterBank::connect(const arch::power4::Mmcrs& registers, const EventBus& bus) {
  const auto signal = [&](std::uint64_t wire) {
    return wire == 0 ? Signal::none : environment_.signals.intern(wire).value();
  };
  for (unsigned pmc = 0; pmc < counters_.size(); ++pmc) {
    selections_[pmc] = select_input(pmc, registers, bus);
    selects_[pmc] = selections_[pmc].select;
    const auto [first, second] = selections_[pmc].wires;
    counters_[pmc].set_rule({.signal = signal(first), .addend = signal(second)});
  }
}

void CounterBank::set_gates(Gate user, Gate kernel) {
  for (unsigned pmc = 0; pmc < counters_.size(); ++pmc) {
    const Gate silence = selections_[pmc].silence;
    counters_[pmc].set_gates(silence != nullptr ? silence : user,
                             silence != nullptr ? silence : kernel);
  }
}

void CounterBank::reset() {
  for (Counter& counter : counters_) counter.write(0);
  turned_negative_ = 0;
}

void CounterBank::add_probes(Probes& probes) const {
  const std::string scope = scope_of(*this);
  const auto event = [](std::uint64_t code) { return code == 0 ? "-" : event_label(code); };
  for (unsigned pmc = 0; pmc < counters_.size(); ++pmc) {
    const Counter& counter = counters_[pmc];
    const std::string& name = counter.name();
    probes.insert(probes.end(),
                  {{scope, name, &counter.value(), Pmc::value, "counters"},
                   {scope, name + "_select", &selects_[pmc], {0, 5}, "", true},
                   {scope, name + "_source", &selections_[pmc].event, {}, "inputs", false, event},
                   {scope, name + "_input", &counter.last_input(), {0, 9}, "inputs", true}});
  }
}

}  // namespace pmusim::model::power4
