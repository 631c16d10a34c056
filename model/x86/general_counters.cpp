#include "model/x86/general_counters.hpp"

#include "model/arch/text.hpp"
#include "model/observe/warning_kinds.hpp"

namespace pmusim::model::x86 {

using arch::x86::EventSelect;

GeneralCounters::GeneralCounters(const sc_core::sc_module_name& name, const Chip& chip,
                                 Environment& environment)
    : sc_module(name), chip_(chip), environment_(environment), selects_(chip.general) {
  for (unsigned n = 0; n < size(); ++n) counters_.emplace_back(text::cat("pmc", n), chip.width);
}

void GeneralCounters::write_select(unsigned n, std::uint64_t value) {
  const Select before = selects_[n];
  selects_[n] = {value, before.writes + 1, chip_.can_count(n, value)};
  counters_[n].set_rule(
      {.signal = value == 0 ? Signal::none : environment_.signals.intern(value).value(),
       .threshold = static_cast<std::uint8_t>(EventSelect::cmask.of(value)),
       .invert = EventSelect::invert.in(value),
       .edge = EventSelect::edge.in(value)});
  counters_[n].forget_last_cycle();
  if (!selects_[n].countable && EventSelect::enable.in(value) && value != before.value) {
    warn_of_wrong_counter(n);
  }
}

void GeneralCounters::warn_of_wrong_counter(unsigned n) {
  std::vector<std::string_view> able;
  for (unsigned other = 0; other < size(); ++other) {
    if (chip_.can_count(other, select(n))) able.emplace_back(counters_[other].name());
  }
  environment_.journal.add(happening::Hazard{
      warning_kind::wrong_counter,
      text::cat("In cycle ", environment_.now(), ", ", counters_[n].name(),
                " was enabled for event r", text::hex_digits(code(n), 4),
                ", which it cannot count, so it counts nothing. ",
                able.empty() ? "No general counter of this CPU can; choose another event."
                             : text::cat("Put the event on ", text::listed(able, " or "), '.'))});
}

void GeneralCounters::update_gates(unsigned n, Gate outside) {
  const auto gate = [&](arch::Flag ring, Gate wrong_ring) -> Gate {
    if (!EventSelect::enable.in(select(n))) return "EN is clear in its event select";
    if (!selects_[n].countable) return "this counter cannot count the selected event";
    if (outside != nullptr) return outside;
    return ring.in(select(n)) ? nullptr : wrong_ring;
  };
  counters_[n].set_gates(
      gate(EventSelect::user, "USR is clear in its event select, which rules out user mode"),
      gate(EventSelect::kernel, "OS is clear in its event select, which rules out kernel mode"));
}

void GeneralCounters::reset() {
  for (unsigned n = 0; n < size(); ++n) {
    write_select(n, 0);
    counters_[n].write(0);
  }
}

void GeneralCounters::add_probes(Probes& probes) const {
  const unsigned select_width = chip_.vendor == Vendor::amd ? 36 : 32;
  for (unsigned n = 0; n < size(); ++n) {
    const std::string& name = counters_[n].name();
    probes.push_back({"pmu.general", name, &counters_[n].value(), {0, chip_.width}, "counters"});
    probes.push_back({"pmu.general", name + "_select", &selects_[n].value, {0, select_width}});
    probes.push_back(
        {"pmu.general", name + "_input", &counters_[n].last_input(), {0, 8}, "", true});
  }
}

}  // namespace pmusim::model::x86
