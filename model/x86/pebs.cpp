#include "model/x86/pebs.hpp"

#include <bit>

#include "model/arch/text.hpp"
#include "model/observe/warning_kinds.hpp"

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
      format_(chip.pebs_format) {
  msrs.attach_storage(arch::x86::msr::pebs_enable, enable_);
  msrs.attach_storage(arch::x86::msr::ds_area, area_);
}

Gate Pebs::gate(unsigned n) const {
  if (general_.code(n) != chip_.load_latency_code) return nullptr;
  return Flag{n}.in(enabled() & PebsEnable::load_latency.of(enable_))
             ? nullptr
             : "load latency needs both of the counter's bits in IA32_PEBS_ENABLE";
}

std::optional<Pebs::Buffer> Pebs::read_buffer() const {
  std::array<std::uint64_t, 4> words{};
  if (!environment_.host.read(area_ + DebugStore::base, words)) return std::nullopt;
  return Buffer{words[0], words[1], words[2], words[3]};
}

bool Pebs::is_full(const std::optional<Buffer>& buffer) const {
  return buffer &&
         (buffer->index > buffer->end || buffer->end - buffer->index < PebsRecord::size(format_));
}

Cycle Pebs::reach(const Span& span, Cycle limit) const {
  if (is_full(read_buffer())) return limit;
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
  if (!is_armed()) return false;
  const std::optional<Buffer> buffer = read_buffer();
  if (is_full(buffer)) return false;
  for (unsigned n = 0; n < general_.size(); ++n) {
    if (Flag{n}.in(waiting) && general_.counter(n).last_increment() != 0) trigger(n, span);
  }
  const std::uint64_t due = triggered_ & enabled();
  if (due == 0 || span.value(Signal::instructions, cycles - 1) == 0) return false;
  return buffer ? write_record(*buffer, due, span, cycles)
                : drop_record(due, area_ + DebugStore::base);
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

bool Pebs::write_record(const Buffer& buffer, std::uint64_t counters, const Span& span,
                        Cycle cycles) {
  const HostPort& host = environment_.host;
  const CpuRegisters registers = host.registers();
  const Address eventing_ip = span.last_retired_in(cycles - 1);
  std::array<std::uint64_t, PebsRecord::time_stamp / 8 + 1> record{registers.flags,
                                                                   span.ip_after(cycles)};
  constexpr std::array<unsigned, 16> order{0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};
  for (unsigned n = 0; n < order.size(); ++n) record[2 + n] = registers.general[order[n]];
  record[PebsRecord::status / 8] = counters | (format_ < 3 ? global_.status() & ~enabled() : 0);
  record[PebsRecord::data_address / 8] = load_.address;
  record[PebsRecord::data_source / 8] = load_.source;
  record[PebsRecord::latency / 8] = load_.latency;
  record[PebsRecord::eventing_ip / 8] = eventing_ip;
  record[PebsRecord::time_stamp / 8] = registers.time_stamp.value_or(environment_.now());

  std::array<std::uint64_t, PebsEnable::counters.width> resets{};
  const Address resets_at = area_ + DebugStore::reset_value(0);
  const auto reloaded = static_cast<std::size_t>(std::bit_width(counters));
  if (!host.read(resets_at, std::span(resets).first(reloaded))) {
    return drop_record(counters, resets_at);
  }
  const Address size = PebsRecord::size(format_);
  const Address next = buffer.index + size;
  if (!host.write(buffer.index, std::span(record).first(size / 8))) {
    return drop_record(counters, buffer.index);
  }
  if (!host.write(area_ + DebugStore::index, {&next, 1})) {
    return drop_record(counters, area_ + DebugStore::index);
  }

  const bool interrupts = next >= buffer.threshold;
  environment_.journal.add(happening::PebsRecord{static_cast<std::uint32_t>(counters), eventing_ip,
                                                 buffer.index, interrupts});
  for (unsigned n = 0; n < reloaded; ++n) {
    if (Flag{n}.in(counters)) reload(n, resets[n] & arch::low_bits(chip_.width));
  }
  global_.set_status(arch::x86::Global::pebs_threshold.when(interrupts));
  return interrupts;
}

/// Returns false, since a record that was dropped asks for no PMI.
bool Pebs::drop_record(std::uint64_t counters, Address unreachable) {
  armed_ &= ~counters;
  triggered_ &= ~counters;
  environment_.journal.add(happening::Hazard{
      warning_kind::debug_store_fault,
      text::cat("In cycle ", environment_.now(), ", PEBS could not reach ", text::hex(unreachable),
                ", so its record was dropped and its counter was not reloaded. Keep the debug "
                "store and its buffer mapped and writable in every address space.")});
  return false;
}

void Pebs::reload(unsigned n, std::uint64_t reset_value) {
  // Silicon overwrites the counter. Adding keeps what it counted since the overflow.
  Counter& counter = general_.counter(n);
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
  const Buffer buffer = read_buffer().value_or(Buffer{});
  UnitView view{"pebs",
                {text::cat("debug store at ", hex(area_), ": base ", hex(buffer.base), ", index ",
                           hex(buffer.index), ", threshold ", hex(buffer.threshold), ", end ",
                           hex(buffer.end))}};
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
