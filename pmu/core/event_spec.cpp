#include "pmu/core/event_spec.hpp"

#include <algorithm>
#include <optional>

#include "model/arch/text.hpp"

namespace pmusim::driver {
namespace {

using text::cat;
using text::quote;

constexpr std::size_t longest_spec = 1000;
constexpr std::array<std::string_view, 7> cache_names{"L1-dcache", "L1-icache", "LLC", "dTLB",
                                                      "iTLB",      "branch",    "node"};
constexpr std::array<std::string_view, 3> accesses{"loads", "stores", "prefetches"};
constexpr std::array<std::string_view, 3> misses{"load-misses", "store-misses", "prefetch-misses"};

struct Alias {
  std::string_view word;
  std::string_view usual;
};
constexpr std::array<Alias, 4> generic_aliases{{{"cpu-cycles", "cycles"},
                                                {"branch-instructions", "branches"},
                                                {"idle-cycles-frontend", "stalled-cycles-frontend"},
                                                {"idle-cycles-backend", "stalled-cycles-backend"}}};
constexpr std::array<Alias, 2> cache_aliases{{{"l1d-", "l1-dcache-"}, {"l1i-", "l1-icache-"}}};

std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

template <class Visit>
void for_each_cache_event(Visit visit) {
  for (std::size_t cache = 0; cache < cache_names.size(); ++cache) {
    for (std::size_t operation = 0; operation < accesses.size(); ++operation) {
      for (const bool miss : {false, true})
        visit(CacheEvent{static_cast<Cache>(cache), static_cast<CacheOperation>(operation), miss});
    }
  }
}

bool are_modifiers(std::string_view letters) {
  return letters.find_first_not_of("ukpdUKPD") == std::string_view::npos;
}

Modifiers parse_modifiers(std::string_view letters, std::string_view spec) {
  if (!are_modifiers(letters)) {
    throw BadEvent(
        cat("unknown modifier in ", quote(spec), "; the modifiers are :u, :k, :p, :pp and :D"));
  }
  const std::string flags = text::lower(letters);
  const auto count = [&](char flag) { return std::count(flags.begin(), flags.end(), flag); };
  if (count('p') > 2) throw BadEvent(cat(":ppp, in ", quote(spec), ", is not modelled; use :pp"));
  const bool any_mode = count('u') + count('k') == 0;
  return {.user = any_mode || count('u') > 0,
          .kernel = any_mode || count('k') > 0,
          .precise = static_cast<unsigned>(count('p')),
          .pinned = count('d') > 0};
}

Term parse_term(std::string_view term, std::string_view spec) {
  const auto equals = term.find('=');
  const std::string name = text::lower(trimmed(term.substr(0, equals)));
  if (name.empty())
    throw BadEvent(cat("empty term in ", quote(spec), "; write it as cpu/event=0x3c/"));
  if (equals == std::string_view::npos) return {name, 1};
  const auto value = text::parse_unsigned(trimmed(term.substr(equals + 1)));
  if (!value) {
    throw BadEvent(
        cat(quote(name), " in ", quote(spec), " needs a 64-bit number, such as 183 or 0xb7"));
  }
  return {name, *value};
}

EventSpec parse_terms(std::string_view spec) {
  const auto open = spec.find('/');
  const auto close = spec.rfind('/');
  if (!text::same_name(spec.substr(0, open), "cpu") || open == close) {
    throw BadEvent(
        cat("cannot read ", quote(spec), "; terms are written as cpu/event=0x3c,umask=0/"));
  }
  TermsEvent event;
  std::string_view terms = spec.substr(open + 1, close - open - 1);
  for (bool more = true; more;) {
    const auto comma = terms.find(',');
    Term term = parse_term(terms.substr(0, comma), spec);
    for (const Term& earlier : event.terms) {
      if (earlier.name == term.name)
        throw BadEvent(cat(quote(spec), " gives ", quote(term.name), " twice"));
    }
    event.terms.push_back(std::move(term));
    more = comma != std::string_view::npos;
    if (more) terms.remove_prefix(comma + 1);
  }
  std::string letters(spec.substr(close + 1));
  std::erase(letters, ':');
  return {std::move(event), parse_modifiers(letters, spec), std::string(spec)};
}

std::optional<decltype(EventSpec::what)> parse_portable(std::string_view written) {
  std::string name = text::lower(written);
  if (name.starts_with('r')) {
    if (const auto config = text::parse_unsigned(name.substr(1), 16)) return RawEvent{*config};
  }
  std::replace(name.begin(), name.end(), '_', '-');
  for (const auto& [word, usual] : generic_aliases) {
    if (name == word) name = usual;
  }
  for (std::size_t index = 0; index < generic_event_names.size(); ++index) {
    if (name == generic_event_names[index]) return static_cast<GenericEvent>(index);
  }
  for (const auto& [word, usual] : cache_aliases) {
    if (name.starts_with(word)) name.replace(0, word.size(), usual);
  }
  std::optional<CacheEvent> found;
  for_each_cache_event([&](const CacheEvent& event) {
    if (text::same_name(name, name_of(event))) found = event;
  });
  if (found) return *found;
  return std::nullopt;
}

}  // namespace

EventSpec parse_event(std::string_view text) {
  const std::string_view spec = trimmed(text);
  if (spec.empty()) throw BadEvent("an event is missing; name one, such as cycles or r01b7");
  if (spec.size() > longest_spec) throw BadEvent("an event may be 1,000 characters long at most");
  if (spec.find('\0') != std::string_view::npos) throw BadEvent("an event may not hold a NUL");
  if (spec.find('/') != std::string_view::npos) return parse_terms(spec);

  const auto colon = spec.find(':');
  if (auto what = parse_portable(spec.substr(0, colon))) {
    std::string letters(colon == std::string_view::npos ? "" : spec.substr(colon));
    std::erase(letters, ':');
    return {std::move(*what), parse_modifiers(letters, spec), std::string(spec)};
  }
  // A vendor's name has colons of its own, so only modifiers at its end are ours.
  std::string_view name = spec;
  std::string letters;
  for (auto last = name.rfind(':');
       last != std::string_view::npos && are_modifiers(name.substr(last + 1));
       last = name.rfind(':')) {
    letters += name.substr(last + 1);
    name = name.substr(0, last);
  }
  return {VendorEvent{std::string(name)}, parse_modifiers(letters, spec), std::string(spec)};
}

std::vector<std::string> split_event_list(std::string_view list) {
  list = trimmed(list);
  if (list.starts_with('{') && list.ends_with('}')) list = list.substr(1, list.size() - 2);
  if (list.find_first_of("{}") != std::string_view::npos) {
    throw BadEvent(
        "braces may only go round the whole list; put modifiers such as :u on each event");
  }
  std::vector<std::string> events(1);
  bool in_terms = false;
  for (const char c : list) {
    if (c == '/') in_terms = !in_terms;
    if (c == ',' && !in_terms) {
      events.emplace_back();
    } else {
      events.back() += c;
    }
  }
  for (std::string& event : events) event = std::string(trimmed(event));
  return events;
}

std::string name_of(const CacheEvent& event) {
  return cat(cache_names[static_cast<std::size_t>(event.cache)], '-',
             (event.miss ? misses : accesses)[static_cast<std::size_t>(event.operation)]);
}

std::vector<std::string> portable_event_names() {
  std::vector<std::string> names(generic_event_names.begin(), generic_event_names.end());
  for_each_cache_event([&](const CacheEvent& event) { names.push_back(name_of(event)); });
  return names;
}

}  // namespace pmusim::driver
