#include "model/x86/pebs.hpp"

#include "model/arch/text.hpp"

namespace pmusim::model::x86 {

using arch::Flag;
using arch::x86::DebugStore;
using arch::x86::PebsEnable;
using arch::x86::PebsRecord;

Pebs::Pebs(const sc_core::sc_module_name& name, const Chip& chip, RegisterBank& msrs,
           GeneralCounters& general, GlobalControl& global, const MemoryFilters& filters,
           Environment& environment)
    : sc_module(name),
      chip_(chip),
      general_(general),
      global_(global),
      filters_(filters),
      environment_(environment),
      format_(static_cast<unsigned>(arch::x86::Capabilities::pebs_format.of(chip.capabilities))) {
  msrs.attach_storage(arch::x86::msr::pebs_enable, enable_);
  msrs.attach_storage(arch::x86::msr::ds_area, area_);
}

Gate Pebs::gate(unsigned n) const {
  if (general_.code(n) != chip_.load_latency_code) return nullptr;
  return Flag{n}.in(enabled() & PebsEnable::load_latency.of(enable_))
             ? nullptr
             : "load latency needs both of the counter's bits in IA32_PEBS_ENABLE";
}

bool Pebs::record_fits() const {
  const Address index = debug_store(DebugStore::index);
  const Address end = debug_store(DebugStore::end);
  return index <= end && end - index >= PebsRecord::size(format_);
}

Cycle Pebs::reach(const Span& span, Cycle limit) const {
  if (!record_fits()) return limit;
  if ((triggered_ & enabled()) != 0) {
    limit = CountRule{.signal = Signal::instructions}.cycles_to_exceed(0, span, limit, false);
  }
  for (unsigned n = 0; n < general_.size(); ++n) {
    if (Flag{n}.in(armed_ & enabled() & ~triggered_)) {
      limit = general_.counter(n).cycles_to_exceed(0, span, limit);
    }
  }
  return limit;
}

bool Pebs::finish_cycle(const Span& span, Cycle cycles, CounterMask overflows) {
  const std::uint64_t waiting = armed_ & enabled() & ~triggered_;
  armed_ |= overflows & enabled();
  if (!is_armed() || !record_fits()) return false;
  for (unsigned n = 0; n < general_.size(); ++n) {
    if (Flag{n}.in(waiting) && general_.counter(n).last_increment() != 0) trigger(n, span);
  }
  const std::uint64_t due = triggered_ & enabled();
  return due != 0 && span.value(Signal::instructions, cycles - 1) != 0 &&
         write_record(due, span, cycles);
}

void Pebs::trigger(unsigned n, const Span& span) {
  if ((triggered_ & enabled()) == 0) load_ = {};
  triggered_ |= arch::bit(n);
  if (span.work == nullptr) return;
  const bool wants_slow = general_.code(n) == chip_.load_latency_code;
  for (const Load& load : span.work->loads) {
    if (!wants_slow || filters_.is_slow(load)) load_ = load;
  }
  if (load_.address == 0) load_.address = span.work->data_address.value_or(0);
}

bool Pebs::write_record(std::uint64_t counters, const Span& span, Cycle cycles) {
  const Address record = debug_store(DebugStore::index);
  const Address size = PebsRecord::size(format_);
  const auto put = [&](Address offset, std::uint64_t value) {
    if (offset < size) environment_.memory.store(record + offset, value);
  };
  const Address eventing_ip = span.last_retired_in(cycles - 1);
  for (Address offset = 0; offset < size; offset += 8) put(offset, 0);
  put(PebsRecord::ip, span.ip_after(cycles));
  put(PebsRecord::status, counters | (format_ < 3 ? global_.status() & ~enabled() : 0));
  put(PebsRecord::data_address, load_.address);
  put(PebsRecord::data_source, load_.source);
  put(PebsRecord::latency, load_.latency);
  put(PebsRecord::eventing_ip, eventing_ip);
  put(PebsRecord::time_stamp, environment_.now);
  environment_.memory.store(area_ + DebugStore::index, record + size);

  const bool interrupts = record + size >= debug_store(DebugStore::threshold);
  environment_.journal.add(
      happening::PebsRecord{static_cast<std::uint32_t>(counters), eventing_ip, record, interrupts});
  for (unsigned n = 0; n < general_.size(); ++n) {
    if (Flag{n}.in(counters)) reload(n);
  }
  global_.set_status(arch::x86::Global::pebs_threshold.when(interrupts));
  return interrupts;
}

void Pebs::reload(unsigned n) {
  // Silicon overwrites the counter. Adding keeps what it counted since the overflow.
  Counter& counter = general_.counter(n);
  const std::uint64_t reset_value =
      debug_store(DebugStore::reset_value(n)) & arch::low_bits(chip_.width);
  const bool carries = reset_value > counter.room();
  counter.write(counter.value() + reset_value);
  disarm(n);
  global_.drop_status(arch::bit(n));
  armed_ |= Flag{n}.when(carries);
  global_.set_status(Flag{n}.when(carries));
}

void Pebs::disarm(unsigned n) {
  armed_ &= ~arch::bit(n);
  triggered_ &= ~arch::bit(n);
}

void Pebs::reset() {
  enable_ = area_ = armed_ = triggered_ = 0;
  load_ = {};
}

void Pebs::expose(LoopState& state) const { state.recurring(triggered_); }

UnitView Pebs::view() const {
  using text::hex;
  UnitView view{
      "pebs",
      {text::cat("debug store at ", hex(area_), ": base ", hex(debug_store(DebugStore::base)),
                 ", index ", hex(debug_store(DebugStore::index)), ", threshold ",
                 hex(debug_store(DebugStore::threshold)), ", end ",
                 hex(debug_store(DebugStore::end)))}};
  for (unsigned n = 0; n < general_.size(); ++n) {
    if (!Flag{n}.in(enabled() | armed_)) continue;
    view.lines.push_back(
        text::cat("  pmc", n, Flag{n}.in(enabled()) ? " has PEBS on" : " has PEBS off",
                  Flag{n}.in(triggered_) ? ", and waits for an instruction to retire"
                  : Flag{n}.in(armed_)   ? ", and is armed"
                                         : ""));
  }
  return view;
}

void Pebs::add_probes(Probes& probes) const {
  probes.push_back({"pmu.pebs", "PEBS_ENABLE", &enable_});
  probes.push_back({"pmu.pebs", "DS_AREA", &area_});
  probes.push_back({"pmu.pebs", "armed", &armed_, PebsEnable::counters});
}

}  // namespace pmusim::model::x86
