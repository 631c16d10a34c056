#include "model/power4/sampler.hpp"

#include "model/device/board/pmu_module.hpp"
#include "model/power4/wires.hpp"

namespace pmusim::model::power4 {
namespace {

/// One past the last cycle from `first` up to `end` in which `signal` is active, or else `first`.
Cycle end_of_activity(const Span& span, Signal signal, Cycle first, Cycle end) {
  if (span.lane(signal) == nullptr) return span.value(signal, 0) != 0 ? end : first;
  // Marks are rare, and a sum passes over zeros many at a time.
  constexpr Cycle stride = 257;
  while (end - first > stride && span.total(signal, end - stride, end) == 0) end -= stride;
  while (end > first && span.value(signal, end - 1) == 0) --end;
  return end;
}

}  // namespace

Sampler::Sampler(const sc_core::sc_module_name& name, const SignalTable& signals)
    : sc_module(name), signals_(signals) {}

Cycle Sampler::through_last_mark(const Span& span, Cycle cycles) {
  if (span.work != nullptr && span.work->marked) return cycles;
  if (signals_searched_ != signals_.size()) {
    signals_searched_ = signals_.size();
    marked_.clear();
    for (const std::uint64_t wire : marked_wires()) {
      if (const auto signal = signals_.find(wire)) marked_.push_back(*signal);
    }
  }
  Cycle through = 0;
  for (const Signal signal : marked_) through = end_of_activity(span, signal, through, cycles);
  return through;
}

void Sampler::follow(const Span& span, Cycle cycles) {
  const Cycle through = through_last_mark(span, cycles);
  if (through == 0) return;
  siar = span.ip_before(through - 1);
  if (span.work != nullptr) sdar = span.work->data_address.value_or(sdar);
  ++latches_;
}

void Sampler::add_probes(Probes& probes) const {
  const std::string scope = scope_of(*this);
  probes.insert(probes.end(),
                {{scope, "MMCRA", &mmcra},
                 {scope, "SAMPLE_ENABLE", &mmcra, arch::power4::Mmcra::sample_enable, "sampling"},
                 {scope, "SIAR", &siar, {}, "sampling"},
                 {scope, "SDAR", &sdar, {}, "sampling"}});
}

}  // namespace pmusim::model::power4
