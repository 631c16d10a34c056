// From a CPU file to its definition.
#include <map>

#include "scenarios/cpus/event_list.hpp"
#include "scenarios/cpus/keys.hpp"

namespace pmusim::cpus {
namespace {

using text::cat;
using text::quote;
using SideOf = std::optional<Side> Key::*;

constexpr unsigned deepest_base = 16;

std::vector<std::string_view> key_names(SideOf side) {
  std::vector<std::string_view> names;
  for (const Key& key : keys()) {
    if (side == nullptr || key.*side) names.push_back(key.name);
  }
  return names;
}

class DefinitionReader {
 public:
  DefinitionReader(const runner::Document& document, const Context& context)
      : root_(document.root()),
        context_(context),
        in_{runner::NodeReader(*document.source()), cpu_} {
    const std::filesystem::path file = document.source()->file();
    context_.folder = file.parent_path();
    default_name_ = file.stem().extension() == ".cpu" ? file.stem().stem() : file.stem();
  }

  Definition read() {
    check_keys();
    if (const Node* base = root_.find("base")) {
      ++context_.depth;
      cpu_ = at(*base, [&] { return find_definition(in_.reader.name(*base), context_); });
    } else {
      cpu_.traits.family = cpu_.chip.family;
    }
    cpu_.chip.name = cpu_.traits.name = default_name_.empty() ? "cpu" : default_name_;
    if (const Node* base = root_.find("base"))
      cpu_.chip.summary = cat("based on ", text::printable(base->text));
    for (const Key& key : keys()) {
      // The list's names and counters come after the file's own, and before those of its base.
      if (key.name == "named_events") read_events();
      read(key);
    }
    check_values();
    return std::move(cpu_);
  }

 private:
  /// What goes wrong in finding another file is the fault of the node that names it.
  template <class Work>
  auto at(const Node& node, const Work& work) const -> decltype(work()) {
    try {
      return work();
    } catch (const std::invalid_argument& error) {
      in_.reader.fail(node, error.what());
    }
  }

  void check_keys() {
    runner::NodeReader& reader = in_.reader;
    reader.require(root_, Node::Kind::object,
                   R"(a CPU, such as {"base": "haswell", "general_counters": 3})");
    // Before the keys, since a later format will have others.
    if (const Node* version = root_.find("pmusim"); version && reader.plain_number(*version) != 1) {
      reader.fail(*version,
                  "this release reads format version 1 only; use a newer pmusim, or correct the "
                  "version");
    }
    if (const Node* steps = root_.find("steps"))
      reader.fail_at_key(*steps, "this is a scenario, not a CPU file; name a *.cpu.json");
    std::vector<std::string_view> names = key_names(nullptr);
    names.insert(names.begin(),
                 {"pmusim", "$schema", "description", "base", "events", "hardware", "driver"});
    require_known(root_, names);
    for (const std::string_view free_text : {"$schema", "description"}) {
      if (const Node* node = root_.find(free_text)) reader.string(*node);
    }
    check_section("hardware", &Key::hardware);
    check_section("driver", &Key::driver);
  }

  /// There are too many keys to list.
  void require_known(const Node& object, const std::vector<std::string_view>& names) const {
    for (const Node& child : object.children) {
      if (child.key == "comment" || std::count(names.begin(), names.end(), child.key) != 0)
        continue;
      in_.reader.fail_at_key(
          child, cat("unknown key ", quote(child.key), text::did_you_mean(child.key, names, "."),
                     " `pmusim list --cpu skylake definition` shows them all"));
    }
  }

  void check_section(std::string_view name, SideOf side) const {
    const Node* section = root_.find(name);
    if (section == nullptr) return;
    in_.reader.require(*section, Node::Kind::object, "an object");
    for (const Key& key : keys()) {
      if (const Node* node = section->find(key.name); node != nullptr && !(key.*side)) {
        in_.reader.fail_at_key(*node, cat(quote(key.name), " means nothing to the ", name,
                                          "; move it to the top of the file"));
      }
    }
    require_known(*section, key_names(side));
  }

  void read_events() {
    const Node* path = root_.find("events");
    if (path == nullptr) return;
    const EventList list =
        at(*path, [&] { return read_event_lists(context_.folder / in_.reader.name(*path)); });
    add_names(cpu_, list);
    add_counters(cpu_, list, context_.smt);
  }

  void read(const Key& key) {
    if (const Node* node = root_.find(key.name)) {
      const Definition before = key.follow != nullptr ? cpu_ : Definition{};
      read(key, &Key::hardware, *node);
      if (key.follow != nullptr) {
        key.follow(before, cpu_);
      } else {
        read(key, &Key::driver, *node);
      }
    }
    for (const auto& [name, side] :
         {std::pair{"hardware", &Key::hardware}, {"driver", &Key::driver}}) {
      const Node* section = root_.find(name);
      if (const Node* node = section != nullptr ? section->find(key.name) : nullptr)
        read(key, side, *node);
    }
  }

  void read(const Key& key, SideOf side, const Node& node) {
    if (!(key.*side)) return;
    (key.*side)->codec.read(in_, node, cpu_);
    given_[&*(key.*side)] = &node;
    // Rows from several places make one table, so each part is checked while it is the last.
    if (key.adds) check_values(key.name, side);
  }

  void check_values(std::string_view only, SideOf side) const {
    if (side == &Key::hardware) {
      if (const auto fault = validate(cpu_.chip))
        complain(side, fault->field, cat("must be ", fault->allowed), only);
    } else if (const auto fault = validate(cpu_.traits)) {
      complain(side, fault->field, fault->problem.substr(fault->field.size() + 1), only);
    }
  }

  void check_values() {
    check_values("", &Key::hardware);
    check_values("", &Key::driver);
    if (in_.too_large != nullptr) in_.reader.plain_number(*in_.too_large, 0, in_.its_most);
  }

  void complain(SideOf side, std::string_view field, const std::string& rule,
                std::string_view only) const {
    for (const Key& key : keys()) {
      if (!(key.*side) || (key.*side)->field != field) continue;
      if (!only.empty() && key.name != only) return;
      const std::string complaint = cat(quote(key.name), ' ', rule);
      if (const auto given = given_.find(&*(key.*side)); given != given_.end())
        in_.reader.fail(*given->second, complaint);
      const Node* base = root_.find("base");
      in_.reader.fail(base != nullptr ? *base : root_,
                      cat(complaint, base != nullptr ? ". The base has " : ". Left out, it is ",
                          text::printable((key.*side)->codec.write(cpu_).dump(), 60),
                          "; add the key to this file"));
    }
    in_.reader.fail(root_, cat(field, ' ', rule));
  }

  const Node& root_;
  Context context_;
  Definition cpu_;
  Input in_;
  std::string default_name_;
  std::map<const Side*, const Node*> given_;
};

}  // namespace

Definition read_definition(runner::Source source, const Context& context) {
  const runner::Document document(std::move(source));
  return DefinitionReader(document, context).read();
}

Definition find_definition(const std::string& name, const Context& context) {
  if (!model::is_cpu_file(name)) return definition_of(*model::describe_cpu({name}));
  if (context.depth > deepest_base) {
    throw std::invalid_argument(
        cat("the bases go more than ", deepest_base, " deep; see that no file is its own base"));
  }
  return read_definition(read_named_file(context.folder / name, "CPU file"), context);
}

Definition definition_of(const model::PmuDescription& cpu) {
  const model::x86::Chip* chip = model::x86::chip_of(cpu);
  if (chip == nullptr) {
    throw std::invalid_argument(
        cat("CPU files and event lists are for x86 CPUs, and ", cpu.name, " is not one"));
  }
  const arch::Identity& identity = cpu.identity;
  return {*chip, identity.beliefs ? *identity.beliefs
                                  : *driver::x86::find_traits(identity.family, identity.model)};
}

std::shared_ptr<const model::PmuDescription> describe(Definition definition,
                                                      const model::CpuChoice& choice) {
  model::PmuDescription cpu = model::x86::describe(definition.chip, choice);
  cpu.identity.beliefs = std::make_shared<const driver::x86::Traits>(std::move(definition.traits));
  return std::make_shared<const model::PmuDescription>(std::move(cpu));
}

}  // namespace pmusim::cpus
