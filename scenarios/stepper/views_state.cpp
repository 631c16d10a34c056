// What the hardware and the driver hold.
#include <algorithm>
#include <bitset>

#include "model/observe/narration.hpp"
#include "scenarios/runner/report/register_text.hpp"
#include "scenarios/runner/report/report.hpp"
#include "scenarios/stepper/views.hpp"
#include "scenarios/stepper/words.hpp"

namespace pmusim::stepper {
namespace {

using runner::Run;
using runner::StateNode;
using text::cat;
using text::hex;

std::string or_else(const std::string& lines, std::string_view sentence) {
  return lines.empty() ? cat(sentence, '\n') : lines;
}

std::string number_text(std::uint64_t value, std::string_view format = "") {
  if (format == "/x") return hex(value);
  if (format == "/d") return cat(static_cast<std::int64_t>(value));
  if (format == "/t") {
    const std::string bits = std::bitset<64>(value).to_string();
    return cat("0b", bits.substr(std::min(bits.find('1'), bits.size() - 1)));
  }
  return format == "/u" || value < 10 ? cat(value) : cat(value, " (", hex(value), ')');
}

std::string overflow_distance(const model::Counter& counter) {
  return cat("overflows after ", text::counted(counter.room() + 1, "event"));
}

std::string decoded(const Run& run, const model::RegisterInfo& info) {
  const model::Hardware& hardware = run.system().hardware();
  std::string out = runner::register_text(info, hardware.peek(info.number).value());
  if (!info.counter) return out;
  const model::Counter& counter = *hardware.counters()[*info.counter];
  return cat(out, "  ", counter.name(), ' ', overflow_distance(counter), '\n');
}

std::string event_standing(const driver::Driver& driver, const driver::Event& event) {
  if (const auto counter = driver.peek(event).counter)
    return cat(event.throttled ? "throttled, on " : "on ", *counter);
  if (!event.open) return "closed";
  if (!event.enabled) return "disabled";
  const driver::Event& leader = event.leader != nullptr ? *event.leader : event;
  if (!leader.enabled) return "waiting for its leader to be enabled";
  if (event.failed || leader.failed) return "pinned, and did not fit";
  if (event.waiting || leader.waiting) return "waiting for a counter";
  return event.request.task ? cat("waiting for task ", text::printable(*event.request.task))
                            : "not on a counter yet";
}

std::string explanation(const Run& run, unsigned counter) {
  const model::System& system = run.system();
  return system.hardware().counters()[counter]->explain_last_cycle(system.signals().table()) + '\n';
}

std::string explanation(const Run& run, const Symbols& symbols, const std::string& name) {
  const driver::Event* event = run.driver() != nullptr ? run.driver()->find(name) : nullptr;
  const std::string standing =
      event != nullptr ? event_standing(*run.driver(), *event) : "not open yet";
  const auto counter = event != nullptr ? run.driver()->peek(*event).counter : std::nullopt;
  return cat(
      text::printable(name), " is ", standing,
      counter ? ". " + explanation(run, symbols.counter(*counter)) : ", so it does not count.\n");
}

}  // namespace

std::string print_text(const Run& run, const Symbols& symbols, std::string_view words) {
  const std::string_view format = words.starts_with('/') ? take_word(words) : "";
  if (!format.empty() && format != "/x" && format != "/d" && format != "/u" && format != "/t")
    throw BadCommand(cat("unknown format ", text::quote(format), "; use /x, /d, /u or /t"));
  if (words.empty()) throw BadCommand("print needs a register or an expression");

  const StateNode part = state_at(run, words);
  const bool is_number = part.kind == StateNode::Kind::count || part.kind == StateNode::Kind::bits;
  const std::string name = text::printable(words);
  if (is_number && !words.starts_with("registers."))
    return cat(name, " = ", number_text(part.number, format), '\n');
  if (!is_number && part.kind != StateNode::Kind::absent)
    return cat(name, " = ", runner::json_text(part), '\n');

  const Quantity quantity = symbols.quantity(words);
  if (quantity.whole_register != nullptr && format.empty())
    return decoded(run, *quantity.whole_register);
  const auto value = quantity.read(run);
  return cat(quantity.name, value ? " = " + number_text(*value, format) : " has no value now",
             '\n');
}

std::string why_text(const Run& run, const Symbols& symbols, std::string_view name) {
  const std::vector<std::string>& events = symbols.events();
  if (const auto event = std::find(events.begin(), events.end(), name); event != events.end())
    return explanation(run, symbols, *event);
  if (!name.empty()) return explanation(run, symbols.counter(name));
  std::string out;
  for (unsigned counter = 0; counter < symbols.cpu().counters.size(); ++counter)
    out += explanation(run, counter);
  return out;
}

std::string counters_text(const Run& run) {
  std::string out;
  unsigned index = 0;
  for (const model::Counter* counter : run.system().hardware().counters()) {
    out += cat(text::padded(counter->name(), 7), text::right_aligned(hex(counter->value()), 14),
               "  ", runner::counter_text(run.system(), index++),
               counter->room() < counter->value() ? "; " + overflow_distance(*counter) : "", '\n');
  }
  return out;
}

std::string registers_text(const Run& run, std::string_view names) {
  const model::System& system = run.system();
  std::string out;
  while (!names.empty()) out += decoded(run, runner::find_register(system.cpu(), take_word(names)));
  if (!out.empty()) return out;
  for (const model::RegisterInfo& info : system.cpu().registers) {
    const std::uint64_t value = system.hardware().peek(info.number).value();
    if (value == 0) continue;
    const std::string fields = model::set_fields(info, value);
    out += cat(text::padded(info.name, 28), text::right_aligned(hex(value), 18),
               fields.empty() ? "" : "  ", fields, '\n');
  }
  return out + "Every other register is 0.\n";
}

std::string unit_text(const Run& run, std::string_view unit) {
  for (const model::UnitView& view : run.system().hardware().views()) {
    if (view.name != unit) continue;
    std::string out;
    for (const std::string& line : view.lines) out += line + '\n';
    return out;
  }
  throw BadCommand(cat(run.system().cpu().name, " has no ", unit, "; try `info counters`"));
}

std::string events_text(const Run& run) {
  std::string out;
  const driver::Driver* driver = run.driver();
  if (driver == nullptr) return "No event has been opened.\n";
  for (const driver::Event& event : driver->events()) {
    const driver::Reading reading = driver->peek(event);
    out += cat(text::printable(event.request.name), " (", text::printable(event.request.spec.text),
               "): ", event_standing(*driver, event), "; count ", text::grouped(reading.count),
               ", ran for ", text::grouped(reading.running_cycles), " of ",
               text::counted(reading.enabled_cycles, "cycle"));
    if (event.is_sampling()) {
      out += cat(", period ", text::grouped(event.request.period), ", ",
                 text::counted(event.sample_count, "sample"));
    }
    if (event.leader != nullptr)
      out += cat(", in the group of ", text::printable(event.leader->request.name));
    out += '\n';
  }
  return or_else(out, "No event has been opened.");
}

std::string reads_text(const Run& run) {
  std::string out;
  const StateNode reads = run.state().member("reads");
  for (const std::string& name : run.scenario().variables) {
    const StateNode value = reads.member(name);
    if (value.kind == StateNode::Kind::bits)
      out += cat(text::printable(name), " = ", number_text(value.number), '\n');
  }
  return or_else(out, "Nothing has been read or set.");
}

std::string warnings_text(const Run& run) {
  std::string out;
  for (const runner::Failure& failure : run.failures()) out += runner::failure_text(failure) + '\n';
  for (const Warning& warning : run.system().device().warnings())
    out += cat("warning ", warning.kind, ": ", warning.message, '\n');
  return or_else(out, "No check has failed, and the monitors have seen nothing.");
}

}  // namespace pmusim::stepper
