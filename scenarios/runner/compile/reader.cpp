#include "scenarios/runner/compile/reader.hpp"

#include <algorithm>

namespace pmusim::runner {
namespace {

using Kind = Node::Kind;
using text::cat;
using text::quote;

std::string_view kind_name(Kind kind) {
  constexpr std::array<std::string_view, 7> names{"null", "true or false", "a number", "a number",
                                                  "text", "an array",      "an object"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string subject(std::string_view key) { return key.empty() ? "this" : quote(key); }

}  // namespace

void Range::check(std::uint64_t value, std::string_view key) const {
  if (value >= least && value <= most) return;
  const bool looks_negative = value > 0 - (std::uint64_t{1} << 62);
  throw BadNumber(cat(subject(key), " is out of range: it is ",
                      looks_negative ? cat('-', text::grouped(0 - value)) : text::grouped(value),
                      ", and must be from ", text::grouped(least), " to ", text::grouped(most)));
}

std::size_t NameTable::intern(std::string_view name) {
  const auto [entry, added] = ids_.try_emplace(std::string(name), names_.size());
  if (added) {
    names_.emplace_back(name);
    entries_.emplace_back();
  }
  return entry->second;
}

std::size_t NameTable::define(std::string_view name) {
  const std::size_t id = intern(name);
  entries_[id].defined = true;
  return id;
}

std::size_t NameTable::use(std::string_view name, const Node& where) {
  const std::size_t id = intern(name);
  if (entries_[id].first_use == nullptr) entries_[id].first_use = &where;
  return id;
}

bool NameTable::is_defined(std::string_view name) const {
  const auto found = ids_.find(name);
  return found != ids_.end() && entries_[found->second].defined;
}

std::vector<std::string_view> NameTable::defined() const {
  std::vector<std::string_view> found;
  for (std::size_t id = 0; id < names_.size(); ++id) {
    if (entries_[id].defined) found.emplace_back(names_[id]);
  }
  return found;
}

std::optional<std::pair<std::string_view, const Node*>> NameTable::undefined() const {
  for (std::size_t id = 0; id < names_.size(); ++id) {
    if (!entries_[id].defined) return {{names_[id], entries_[id].first_use}};
  }
  return std::nullopt;
}

void Reader::fail(const Node& node, const std::string& message) const {
  if (!node.overridden) throw BadInput(source_.locate(node.offset), message);
  throw BadInput({source_.file()},
                 cat("setting ", text::printable(node.key), " from the command line: ", message));
}

void Reader::fail_at_key(const Node& node, const std::string& message) const {
  if (node.overridden || node.key.data() == nullptr) fail(node, message);
  throw BadInput(source_.locate(node.key_offset), message);
}

void Reader::require(const Node& node, Kind kind, std::string_view wanted) const {
  if (node.kind != kind)
    fail(node, cat(subject(node.key), " must be ", wanted, ", not ", kind_name(node.kind)));
}

void Reader::require_keys(const Node& node, Keys keys) const {
  require(node, Kind::object, "an object");
  for (const Node& child : node.children) {
    if (child.key == "comment" || std::find(keys.begin(), keys.end(), child.key) != keys.end())
      continue;
    fail_at_key(child,
                cat("unknown key ", quote(child.key), text::did_you_mean(child.key, keys, "."),
                    " The keys here are ", text::listed(keys)));
  }
}

const Node& Reader::member(const Node& object, std::string_view key) const {
  const Node* found = object.find(key);
  if (found == nullptr) fail(object, cat(quote(key), " is missing here; add it"));
  return *found;
}

std::span<const Node> Reader::one_or_many(const Node& node) {
  return node.kind == Kind::array ? std::span<const Node>(node.children) : std::span(&node, 1);
}

bool Reader::boolean(const Node& node) const {
  if (node.kind == Kind::string &&
      (text::same_name(node.text, "true") || text::same_name(node.text, "false"))) {
    return text::same_name(node.text, "true");
  }
  require(node, Kind::boolean, "true or false");
  return node.number != 0;
}

std::string_view Reader::string(const Node& node) const {
  require(node, Kind::string, "text in double quotes");
  return node.text;
}

std::string Reader::name(const Node& node) const {
  if (string(node).empty()) fail(node, "a name cannot be empty; give one");
  return std::string(node.text);
}

std::size_t Reader::word(const Node& node, Keys words, std::string_view what) const {
  const std::string_view written = string(node);
  const auto found = std::find_if(words.begin(), words.end(),
                                  [&](auto word) { return text::same_name(word, written); });
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  fail(node, cat("unknown ", what, ' ', quote(written), text::did_you_mean(written, words, "."),
                 " It must be ", text::listed(words, " or ")));
}

std::variant<std::uint64_t, VariableId> Reader::resolve(std::string_view name, const Node& where,
                                                        bool may_vary) {
  const bool is_param = name.starts_with("params.");
  const bool is_read = name.starts_with("reads.");
  if (is_param || is_read) name.remove_prefix(name.find('.') + 1);
  if (const auto param = params_.find(name); param != params_.end() && !is_read)
    return param->second;
  if (may_vary && !is_param) return static_cast<VariableId>(variables_.use(name, where));
  std::vector<std::string_view> names;
  for (const auto& param : params_) names.emplace_back(param.first);
  throw BadNumber(cat(quote(name), " is neither a number nor one of the \"params\" defined so far",
                      names.empty() ? "; write a number" : text::did_you_mean(name, names)));
}

Number Reader::parse(const Node& node, Range range, bool may_vary) {
  if (node.kind != Kind::string && node.kind != Kind::decimal)
    require(node, Kind::integer, "a number");
  try {
    Number number{node.number};
    if (node.kind == Kind::decimal) {
      const bool negative = node.text.starts_with('-');
      const std::uint64_t size = parse_number(node.text.substr(negative ? 1 : 0));
      if (negative && size > arch::bit(63))
        throw BadNumber(cat(node.text, " does not fit in 64 bits; use a smaller number"));
      number.constant = negative ? 0 - size : size;
    } else if (node.kind == Kind::string) {
      Expression expression(node.text,
                            [&](std::string_view name) { return resolve(name, node, may_vary); });
      if (!expression.is_constant()) {
        return {0, std::make_shared<const Formula>(
                       Formula{std::move(expression), range, std::string(node.key), node.offset})};
      }
      number.constant = expression.evaluate({});
    }
    range.check(number.constant, node.key);
    return number;
  } catch (const BadNumber& error) {
    fail(node, error.what());
  }
}

Number Reader::number(const Node& node, Range range) { return parse(node, range, true); }

std::uint64_t Reader::constant(const Node& node, Range range) {
  return parse(node, range, false).constant;
}

void Reader::add_param(const Node& node) {
  if (!is_identifier(node.key)) {
    fail_at_key(node, cat("no expression could name the parameter ", quote(node.key),
                          "; use letters, digits and _"));
  }
  params_[std::string(node.key)] = constant(node);
}

VariableId Reader::define_variable(const Node& node, std::string_view suffix) {
  const std::string variable = cat(name(node), suffix);
  if (params_.contains(variable))
    fail(node, cat(quote(variable), " is a parameter already; choose another name"));
  if (variables_.is_defined(suffix.empty() ? variable + ".eax" : name(node))) {
    fail(node, cat(quote(name(node)),
                   " names both a CPUID result and a plain value; choose another name"));
  }
  return static_cast<VariableId>(variables_.define(variable));
}

bool Reader::knows(std::string_view name) const {
  return params_.contains(name) || variables_.contains(name) || name.starts_with("params.") ||
         name.starts_with("reads.");
}

void Reader::check_names() const {
  if (const auto missing = variables_.undefined()) {
    std::vector<std::string_view> names = variables_.defined();
    std::erase_if(names, [](std::string_view name) { return !is_identifier(name); });
    for (const auto& param : params_) names.emplace_back(param.first);
    fail(
        *missing->second,
        cat(quote(missing->first), " is not a number or a parameter, and no step reads or sets it",
            names.empty() ? "; write a number, or define it (a name has only letters, digits and _)"
                          : text::did_you_mean(missing->first, names)));
  }
  if (const auto missing = events_.undefined()) {
    const std::vector<std::string_view> names = events_.defined();
    fail_at_key(*missing->second,
                cat("no step opens an event named ", quote(missing->first),
                    names.empty() ? "; open it first" : text::did_you_mean(missing->first, names)));
  }
}

}  // namespace pmusim::runner
