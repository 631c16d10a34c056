#include "scenarios/runner/state.hpp"

#include <algorithm>
#include <map>

#include "model/arch/names.hpp"
#include "model/arch/text.hpp"

namespace pmusim::runner {
namespace {

using Kind = StateNode::Kind;
using Members = std::vector<std::pair<std::string, StateNode>>;

StateNode count(std::uint64_t value) { return {Kind::count, value}; }
StateNode bits(std::uint64_t value) { return {Kind::bits, value}; }
StateNode boolean(bool value) { return {Kind::boolean, value}; }
StateNode words(std::string_view value) { return {Kind::text, 0, std::string(value)}; }

StateNode object(std::function<std::vector<std::string>()> keys,
                 std::function<StateNode(std::string_view)> member) {
  return {.kind = Kind::object, .keys = std::move(keys), .member = std::move(member)};
}

StateNode record(Members members) {
  const auto shared = std::make_shared<const Members>(std::move(members));
  return object(
      [shared] {
        std::vector<std::string> keys;
        for (const auto& member : *shared) keys.push_back(member.first);
        return keys;
      },
      [shared](std::string_view key) {
        const auto found = std::find_if(shared->begin(), shared->end(),
                                        [&](const auto& m) { return m.first == key; });
        return found != shared->end() ? found->second : StateNode{};
      });
}

/// `items` must outlive it.
template <class Item>
StateNode array(const std::vector<Item>& items, StateNode (*describe)(const Item&)) {
  return {.kind = Kind::array,
          .number = items.size(),
          .element = [&items, describe](std::size_t at) { return describe(items[at]); }};
}

StateNode branch_state(const driver::BranchRecord& branch) {
  return record({{"from", bits(branch.from)},
                 {"to", bits(branch.to)},
                 {"mispredicted", boolean(branch.mispredicted)},
                 {"cycles", count(branch.cycles)}});
}

StateNode sample_state(const driver::Sample& sample) {
  return record({{"cycle", count(sample.cycle)},
                 {"ip", bits(sample.ip)},
                 {"mode", words(arch::name_of(sample.mode))},
                 {"period", count(sample.period)},
                 {"exact", boolean(sample.exact)},
                 {"data_address", bits(sample.data_address)},
                 {"latency", count(sample.latency)},
                 {"data_source", bits(sample.data_source)},
                 {"branches", array(sample.branches, branch_state)}});
}

StateNode events_state(const driver::Driver* driver) {
  if (driver == nullptr) return record({});
  return object(
      [driver] {
        std::vector<std::string> names;
        for (const driver::Event& event : driver->events()) names.push_back(event.request.name);
        return names;
      },
      [driver](std::string_view name) {
        const driver::Event* event = driver->find(std::string(name));
        if (event == nullptr) return StateNode{};
        const driver::Reading reading = driver->peek(*event);
        return record(
            {{"count", count(reading.count)},
             {"counter", reading.counter ? words(*reading.counter) : StateNode{Kind::null}},
             {"enabled_cycles", count(reading.enabled_cycles)},
             {"running_cycles", count(reading.running_cycles)},
             {"sample_count", count(event->sample_count)},
             {"samples", array(event->samples, sample_state)}});
      });
}

StateNode signals_state(const StateSources& sources) {
  const std::vector<NamedSignal>& signals = sources.scenario.signal_names;
  return object(
      [&signals] {
        std::vector<std::string> names;
        names.reserve(signals.size());
        for (const NamedSignal& signal : signals) names.push_back(signal.name);
        return names;
      },
      [&signals, &bus = sources.system.signals()](std::string_view name) {
        const auto found = std::find_if(signals.begin(), signals.end(), [&](const auto& s) {
          return text::same_name(s.name, name);
        });
        return found != signals.end() ? count(bus.total(found->signal)) : StateNode{};
      });
}

StateNode registers_state(const model::System& system) {
  return object(
      [&system] {
        const auto names = system.cpu().register_names();
        return std::vector<std::string>(names.begin(), names.end());
      },
      [&system](std::string_view name) {
        const model::RegisterInfo* info = system.cpu().find_register(name);
        return info != nullptr ? bits(system.hardware().peek(info->number).value()) : StateNode{};
      });
}

/// A `cpuid` leaves NAME.eax and so on, which the state shows as one object.
StateNode reads_state(const StateSources& sources) {
  const auto value_of = [&ids = sources.scenario.variable_ids,
                         &values = sources.variables](std::string_view name) {
    const auto id = ids.find(name);
    return id != ids.end() && values[id->second] ? bits(*values[id->second]) : StateNode{};
  };
  const auto member = [value_of](std::string_view name) {
    if (StateNode plain = value_of(name); plain.kind != Kind::absent) return plain;
    Members parts;
    for (const char* part : {"eax", "ebx", "ecx", "edx"}) {
      if (StateNode value = value_of(text::cat(name, '.', part)); value.kind != Kind::absent)
        parts.emplace_back(part, value);
    }
    return parts.size() == 4 ? record(std::move(parts)) : StateNode{};
  };
  const auto keys = [member, &names = sources.scenario.variables] {
    std::vector<std::string> found;
    for (const std::string& name : names) {
      const std::string stem = name.substr(0, name.rfind('.'));
      const StateNode whole = member(stem);
      const bool is_part = stem != name && whole.kind == Kind::object &&
                           whole.member(name.substr(stem.size() + 1)).kind != Kind::absent;
      if (is_part ? name.ends_with(".eax") : member(name).kind == Kind::bits)
        found.push_back(is_part ? stem : name);
    }
    return found;
  };
  return object(keys, member);
}

StateNode warnings_state(const model::System& system) {
  const auto warnings = std::make_shared<const std::vector<Warning>>(system.device().warnings());
  return {.kind = Kind::array, .number = warnings->size(), .element = [warnings](std::size_t at) {
            const Warning& warning = (*warnings)[at];
            return record({{"kind", words(warning.kind)},
                           {"cycle", count(warning.cycle)},
                           {"message", words(warning.message)}});
          }};
}

}  // namespace

StateNode state_of(const StateSources& sources) {
  return object(
      [] {
        return std::vector<std::string>{"cycle", "pmis",   "signals", "registers",
                                        "reads", "events", "warnings"};
      },
      [sources](std::string_view key) {
        if (key == "cycle") return count(sources.system.core().now());
        if (key == "pmis") return count(sources.system.device().pmis());
        if (key == "signals") return signals_state(sources);
        if (key == "registers") return registers_state(sources.system);
        if (key == "reads") return reads_state(sources);
        if (key == "events") return events_state(sources.driver);
        return key == "warnings" ? warnings_state(sources.system) : StateNode{};
      });
}

}  // namespace pmusim::runner
