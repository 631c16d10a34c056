#include "scenarios/cpus/tables.hpp"

#include <algorithm>

#include "model/stimulus/signal_table.hpp"
#include "scenarios/runner/json/expression.hpp"

namespace pmusim::cpus {
namespace {

using arch::x86::EventSelect;
using driver::x86::AccessAndMiss;
using driver::x86::CacheTable;
using driver::x86::Constraint;
using model::x86::CounterLimit;
using text::cat;
using enum Presence;

constexpr unsigned most_general = 8, most_fixed = 4;
constexpr unsigned first_fixed = arch::x86::Global::fixed0;

std::string counter_name(unsigned bit) {
  return bit < first_fixed ? cat("pmc", bit) : cat("fixed", bit - first_fixed);
}

/// The bit of a counter that is given by its number or its name.
unsigned read_counter(Input& in, const Node& node, unsigned general, unsigned fixed) {
  if (node.kind != Node::Kind::string || !runner::is_identifier(node.text)) {
    const std::uint64_t number = in.reader.plain_number(node);
    if (number < general) return static_cast<unsigned>(number);
    in.reader.fail(node, cat("this counter is out of range: it must be from 0 to ",
                             std::max(general, 1U) - 1));
  }
  std::vector<std::string> names;
  for (unsigned n = 0; n < general + fixed; ++n)
    names.push_back(counter_name(n < general ? n : first_fixed + n - general));
  const std::vector<std::string_view> views(names.begin(), names.end());
  const auto n = static_cast<unsigned>(in.reader.word(node, views, "counter"));
  return n < general ? n : first_fixed + n - general;
}

std::uint64_t read_counters(Input& in, const Node& node, unsigned general, unsigned fixed) {
  std::uint64_t mask = 0;
  for (const Node& counter : runner::NodeReader::one_or_many(node)) {
    mask |= arch::bit(
        read_counter(in, counter, std::min(general, most_general), std::min(fixed, most_fixed)));
  }
  return mask;
}

/// A row for one `event` must name counters that exist. One of patterns may name any, so that a
/// table can serve a CPU that has fewer.
template <class Row>
Codec<Row> row_for_events(std::vector<Member<Row>> members, bool is_drivers,
                          Row (*row_for)(const Definition&, std::uint64_t, std::uint64_t)) {
  members.insert(members.begin(), member("events", &Row::events, words(), required));
  Codec<Row> codec = record(members);
  codec.schema["properties"]["event"] = schema_for("number");
  codec.schema["required"] = {"counters"};
  codec.read = [read = codec.read, is_drivers, row_for](Input& in, const Node& node, Row& row) {
    if (node.kind == Node::Kind::object && node.find("events") != nullptr)
      return read(in, node, row);
    constexpr std::array<std::string_view, 3> keys{"event", "events", "counters"};
    in.reader.require_keys(node, keys);
    const auto& [chip, traits] = in.so_far;
    const Node& event = in.reader.member(node, "event");
    const std::uint64_t code = in.reader.plain_number(event);
    if (code != chip.code_in(code)) {
      in.reader.fail(event,
                     cat("\"event\" is out of range: it is umask * 0x100 + event, so it must "
                         "be within the bits ",
                         text::hex(chip.code_in(~std::uint64_t{0}))));
    }
    unsigned general = std::max(chip.general, chip.general_without_smt);
    unsigned fixed = chip.fixed;
    if (is_drivers) {
      general = std::max(general, traits.general_counters.value_or(0));
      fixed = std::max(fixed, traits.fixed_counters.value_or(0));
    }
    row = row_for(in.so_far, code,
                  read_counters(in, in.reader.member(node, "counters"), general, fixed));
  };
  return codec;
}

/// A code, null for an event that the CPU lacks, or "meaningless".
Codec<std::uint64_t> portable_code() {
  constexpr std::string_view meaningless = "meaningless";
  return {[meaningless](Input& in, const Node& node, std::uint64_t& code) {
            code = node.kind == Node::Kind::null ? driver::x86::unsupported
                   : text::same_name(node.text, meaningless)
                       ? CacheTable::meaningless
                       : in.reader.plain_number(node, 0, 0xfffffffff);
          },
          [meaningless](std::uint64_t code) {
            if (code == CacheTable::meaningless) return Json(meaningless);
            return code == driver::x86::unsupported ? Json() : event_code().write(code);
          },
          or_null(event_code()).schema};
}

}  // namespace

Codec<std::uint64_t> event_code() { return hexadecimal(4); }

Codec<std::uint64_t> counter_set() {
  return {[](Input& in, const Node& node, std::uint64_t& mask) {
            mask = read_counters(in, node, most_general, most_fixed);
          },
          [](std::uint64_t mask) {
            Json counters = Json::array();
            for (unsigned bit = 0; bit < 64; ++bit) {
              if (arch::Flag{bit}.in(mask))
                counters.push_back(bit < first_fixed ? Json(bit) : Json(counter_name(bit)));
            }
            return counters;
          },
          list_of(decimal()).schema};
}

Codec<Timing> timing_table() {
  Codec<Cycle> latency = decimal<Cycle>();
  latency.read = [](Input& in, const Node& node, Cycle& cycles) {
    cycles = in.reader.plain_number(node, 0, 1'000'000'000'000);
  };
  Codec<Timing> codec =
      record<Timing>({member("pmi_latency", &Timing::pmi_latency, latency),
                      member("register_read", &Timing::register_read, latency),
                      member("register_write", &Timing::register_write, latency),
                      member("interrupt_entry", &Timing::interrupt_entry, latency),
                      member("interrupt_return", &Timing::interrupt_return, latency)});
  codec.read = [read = codec.read](Input& in, const Node& node, Timing& timing) {
    if (!text::same_name(node.text, "ideal")) return read(in, node, timing);
    timing = {};
  };
  codec.schema = {{"anyOf", {codec.schema, {{"const", "ideal"}}}}};
  return codec;
}

Codec<std::vector<model::SignalCode>> signal_table() {
  using Table = std::vector<model::SignalCode>;
  const Codec<std::vector<std::uint64_t>> list = list_of(event_code());
  std::vector<Member<Table>> members;
  for (std::uint32_t index = 1; index < model::neutral_signal_names.size(); ++index) {
    const Signal signal{index};
    const auto read = [list, signal](Input& in, const Node& node, Table& table) {
      std::vector<std::uint64_t> codes;
      list.read(in, node, codes);
      std::erase_if(table, [&](const model::SignalCode& row) { return row.signal == signal; });
      for (const std::uint64_t code : codes) table.push_back({signal, code});
    };
    const auto write = [list, signal](const Table& table) {
      std::vector<std::uint64_t> codes;
      for (const model::SignalCode& row : table) {
        if (row.signal == signal) codes.push_back(row.code);
      }
      return list.write(codes);
    };
    members.push_back({std::string(model::neutral_signal_names[index]),
                       {read, write, schema_for("numbers")},
                       printed_if_set});
  }
  return record(members);
}

Codec<std::vector<model::EventMeaning>> meaning_table() {
  using Row = model::EventMeaning;
  Codec<std::string> formula = words();
  formula.read = [](Input& in, const Node& node, std::string& value) {
    value = in.reader.string(node);
    try {
      model::parse_meaning(value);
    } catch (const std::invalid_argument& error) {
      in.reader.fail(node, error.what());
    }
  };
  Codec<Row> row = record<Row>({member("event", &Row::code, event_code(), required),
                                member("frontend", &Row::extra, hexadecimal(), printed_if_set),
                                member("counts", &Row::formula, formula, required)});
  row.read = [read = row.read](Input& in, const Node& node, Row& value) {
    read(in, node, value);
    const std::uint64_t bits = in.so_far.chip.code_in(~std::uint64_t{0});
    if ((value.code & ~bits) != 0)
      in.reader.fail(*node.find("event"),
                     cat("\"event\" must be within the bits ", text::hex(bits)));
  };
  return rows_in_front(row);
}

Codec<std::vector<model::NamedBits>> named_bits_table() {
  using Table = std::vector<model::NamedBits>;
  return {[](Input& in, const Node& node, Table& table) {
            in.reader.require(node, Node::Kind::object, R"(an object, such as {"WB": "0x8"})");
            table.clear();
            for (const Node& name : node.children)
              table.push_back({std::string(name.key), in.reader.plain_number(name)});
          },
          [](const Table& table) {
            Json object = Json::object();
            for (const auto& [name, bits] : table) object[name] = text::hex(bits);
            return object;
          },
          {{"type", "object"}, {"additionalProperties", schema_for("number")}}};
}

CounterLimit limit_for(const Definition& cpu, std::uint64_t code, std::uint64_t counters) {
  auto row = CounterLimit::for_code(cpu.chip.vendor, code, static_cast<std::uint32_t>(counters));
  if (EventSelect::umask.of(code) == 0) row.umasks.clear();
  return row;
}

Constraint constraint_for(const Definition& cpu, std::uint64_t code, std::uint64_t counters) {
  if (!cpu.traits.amd) return {text::hex_digits(code, 4), counters};
  Constraint row{text::hex_digits(EventSelect::amd_event(code), 3), counters};
  for (unsigned bit = 0; bit < EventSelect::umask.width; ++bit) {
    if (arch::Flag{bit}.in(EventSelect::umask.of(code))) row.umask_has.push_back(arch::bit(bit));
  }
  return row;
}

Codec<CounterLimit> limit_row() {
  const Codec<std::uint64_t> set = counter_set();
  // The hardware's fixed counters have no choice of event, so a row's are left out.
  const Codec<std::uint32_t> general{[set](Input& in, const Node& node, std::uint32_t& counters) {
                                       std::uint64_t mask = 0;
                                       set.read(in, node, mask);
                                       counters = static_cast<std::uint32_t>(mask);
                                     },
                                     set.write, set.schema};
  return row_for_events<CounterLimit>(
      {member("counters", &CounterLimit::counters, general, required),
       member("umasks", &CounterLimit::umasks, words(), printed_if_set),
       member("except_umasks", &CounterLimit::except_umasks, words(), printed_if_set)},
      false, limit_for);
}

Codec<Constraint> constraint_row() {
  return row_for_events<Constraint>(
      {member("counters", &Constraint::counters, counter_set(), required),
       member("umask_has", &Constraint::umask_has, list_of(hexadecimal()), printed_if_set),
       member("umask_bits", &Constraint::umask_bits, decimal(), printed_if_set),
       member("precise", &Constraint::precise, decimal(), printed_if_set)},
      true, constraint_for);
}

Codec<decltype(driver::x86::Traits::generic)> generic_table() {
  using Table = decltype(driver::x86::Traits::generic);
  Codec<std::uint64_t> code = portable_code();
  code.read = [](Input& in, const Node& node, std::uint64_t& value) {
    value = node.kind == Node::Kind::null ? 0 : in.reader.plain_number(node, 0, 0xfffffffff);
  };
  std::vector<Member<Table>> members;
  for (std::size_t index = 0; index < driver::generic_event_names.size(); ++index) {
    members.push_back({std::string(driver::generic_event_names[index]),
                       part_of<Table>(
                           [index](auto& table) -> auto& { return table[index]; }, code)});
  }
  return record(members);
}

Codec<CacheTable> cache_event_table() {
  std::vector<Member<CacheTable>> members;
  for (std::size_t cache = 0; cache < CacheTable{}.codes.size(); ++cache) {
    for (std::size_t operation = 0; operation < CacheTable{}.requests.size(); ++operation) {
      for (const bool miss : {false, true}) {
        const auto reach = [=](auto& table) -> auto& {
          auto& pair = table.codes[cache][operation];
          return miss ? pair.miss : pair.access;
        };
        members.push_back(
            {name_of(driver::CacheEvent{static_cast<driver::Cache>(cache),
                                        static_cast<driver::CacheOperation>(operation), miss}),
             part_of<CacheTable>(reach, portable_code())});
      }
    }
  }
  std::size_t operation = 0;
  for (const char* key : {"load_request", "store_request", "prefetch_request"}) {
    const auto reach = [at = operation++](auto& table) -> auto& { return table.requests[at]; };
    members.push_back({key, part_of<CacheTable>(reach, hexadecimal())});
  }
  const auto responses =
      record<AccessAndMiss>({member("access", &AccessAndMiss::access, hexadecimal()),
                             member("miss", &AccessAndMiss::miss, hexadecimal())});
  members.insert(members.end(), {member("llc_responses", &CacheTable::llc_responses, responses),
                                 member("llc_store_responses", &CacheTable::llc_store_responses,
                                        or_null(responses)),
                                 member("node_responses", &CacheTable::node_responses, responses)});
  return record(members);
}

Codec<driver::x86::NamedEvent> named_event_row() {
  using Row = driver::x86::NamedEvent;
  return record<Row>({member("name", &Row::name, words(), required),
                      member("event", &Row::code, event_code(), required),
                      member("extra", &Row::extra, hexadecimal(), printed_if_set),
                      member("description", &Row::description, words(), printed_if_set)});
}

Codec<driver::x86::PeriodFloor> period_floor_row() {
  using Row = driver::x86::PeriodFloor;
  return record<Row>({member("events", &Row::events, words(), required),
                      member("least", &Row::least, decimal<std::uint64_t>(), required),
                      member("multiple", &Row::multiple, decimal<std::uint64_t>(), printed_if_set),
                      member("precise", &Row::precise, decimal(), printed_if_set)});
}

Codec<driver::x86::FrontendEvent> frontend_row() {
  using Row = driver::x86::FrontendEvent;
  return record<Row>({member("event", &Row::code, event_code(), required),
                      member("bits", &Row::bits, hexadecimal(), required)});
}

}  // namespace pmusim::cpus
