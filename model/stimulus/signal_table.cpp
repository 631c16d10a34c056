#include "model/stimulus/signal_table.hpp"

#include "model/arch/text.hpp"
#include "model/device/description.hpp"
#include "model/stimulus/span.hpp"

namespace pmusim::model {

std::optional<Signal> find_neutral_signal(std::string_view name) {
  for (std::uint32_t index = 1; index < neutral_signal_names.size(); ++index) {
    if (text::same_name(name, neutral_signal_names[index])) return Signal{index};
  }
  return std::nullopt;
}

SignalTable::SignalTable(const PmuDescription& cpu)
    : wire_of_(cpu.wire_of), wire_name_(cpu.wire_name) {
  for (const auto& [signal, code] : cpu.neutral_signals) {
    by_wire_.emplace(wire_of_(code).value(), signal);
  }
}

std::optional<Signal> SignalTable::intern(std::uint64_t code) {
  const auto wire = wire_of_(code);
  if (!wire) return std::nullopt;
  const auto [entry, added] = by_wire_.try_emplace(*wire, static_cast<Signal>(size()));
  if (added) codes_.push_back(*wire);
  return entry->second;
}

std::optional<Signal> SignalTable::find(std::uint64_t code) const {
  const auto wire = wire_of_(code);
  const auto entry = wire ? by_wire_.find(*wire) : by_wire_.end();
  return entry != by_wire_.end() ? std::optional(entry->second) : std::nullopt;
}

std::string SignalTable::name(Signal signal) const {
  const std::size_t index = index_of(signal);
  if (index < neutral_signal_names.size()) return std::string(neutral_signal_names[index]);
  const std::uint64_t wire = codes_.at(index - neutral_signal_names.size());
  const std::string_view vendors = wire_name_ != nullptr ? wire_name_(wire) : "";
  return vendors.empty() ? text::cat('r', text::hex_digits(wire, 4)) : std::string(vendors);
}

}  // namespace pmusim::model
