#include "scenarios/programs/stat_report.hpp"

#include <cmath>

#include "model/arch/text.hpp"

namespace pmusim::program {
namespace {

using driver::GenericEvent;
using text::cat;

struct Ratio {
  GenericEvent of, to;
  bool is_percentage;
  std::string_view unit;
};
constexpr std::array<Ratio, 4> ratios{
    {{GenericEvent::instructions, GenericEvent::cycles, false, "insn per cycle"},
     {GenericEvent::branch_misses, GenericEvent::branches, true, "of all branches"},
     {GenericEvent::stalled_frontend, GenericEvent::cycles, true, "frontend cycles idle"},
     {GenericEvent::stalled_backend, GenericEvent::cycles, true, "backend cycles idle"}}};

struct Metric {
  std::string value;
  bool is_percentage = false;
  std::string_view unit;
};

std::string decimal(double value, int places = 2) {
  std::array<char, 64> buffer{};
  return {buffer.data(),
          std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::fixed, places).ptr};
}

bool was_multiplexed(const driver::Reading& total) {
  return total.running_cycles != total.enabled_cycles;
}

std::string percent_running(const driver::Reading& total) {
  if (!was_multiplexed(total)) return "100.00";
  return decimal(100 * static_cast<double>(total.running_cycles) /
                 static_cast<double>(total.enabled_cycles));
}

/// Scaled up to the whole time for which it was enabled.
std::optional<std::uint64_t> estimate(const MeasuredEvent& event) {
  const driver::Reading& total = event.total;
  if (total.running_cycles == 0) return std::nullopt;
  if (!was_multiplexed(total)) return total.count;
  return std::llround(static_cast<long double>(total.count) * total.enabled_cycles /
                      total.running_cycles);
}

std::string count_of(const MeasuredEvent& event, bool grouped) {
  const auto count = estimate(event);
  if (!count) return event.unsupported ? "<not supported>" : "<not counted>";
  return grouped ? text::grouped(*count) : std::to_string(*count);
}

bool is(const MeasuredEvent& event, GenericEvent name) {
  const auto* const generic = std::get_if<GenericEvent>(&event.listed.spec.what);
  return generic != nullptr && *generic == name;
}

std::optional<Metric> metric_of(const MeasuredEvent& event, const std::vector<MeasuredEvent>& all) {
  const auto above = estimate(event);
  for (const Ratio& ratio : ratios) {
    for (const MeasuredEvent& other : all) {
      const std::uint64_t below = estimate(other).value_or(0);
      if (above && below != 0 && is(event, ratio.of) && is(other, ratio.to) &&
          event.listed.spec.modifiers.kernel == other.listed.spec.modifiers.kernel) {
        const double value = static_cast<double>(*above) / static_cast<double>(below);
        return Metric{decimal(ratio.is_percentage ? 100 * value : value), ratio.is_percentage,
                      ratio.unit};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::string stat_table(const std::vector<MeasuredEvent>& events, const std::string& command,
                       Cycle elapsed) {
  std::string out = cat("\n Performance counter stats for '", text::printable(command), "':\n\n");
  for (const MeasuredEvent& event : events) {
    std::string line =
        cat(text::right_aligned(count_of(event, true), 18), "      ", event.listed.spec.text);
    if (const auto metric = metric_of(event, events)) {
      line = cat(text::padded(line, 56), " # ", text::right_aligned(metric->value, 7),
                 metric->is_percentage ? "% " : "  ", metric->unit);
    }
    if (was_multiplexed(event.total)) {
      line = cat(text::padded(line, 92), "  (", percent_running(event.total), "%)");
    }
    out += line + '\n';
  }
  return cat(out, '\n', text::right_aligned(decimal(static_cast<double>(elapsed) / 1e9, 9), 18),
             " seconds time elapsed (simulated, at 1 GHz)\n\n");
}

std::string stat_fields(const std::vector<MeasuredEvent>& events, const std::string& separator) {
  std::string out;
  for (const MeasuredEvent& event : events) {
    const Metric metric = metric_of(event, events).value_or(Metric{});
    out += cat(count_of(event, false), separator, separator, event.listed.spec.text, separator,
               event.total.running_cycles, separator, percent_running(event.total), separator,
               metric.value, separator, metric.unit, '\n');
  }
  return out;
}

}  // namespace pmusim::program
