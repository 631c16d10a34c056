#include "scenarios/runner/compile/compile_work.hpp"

#include <algorithm>

#include "model/arch/names.hpp"
#include "model/core/run_limits.hpp"
#include "scenarios/runner/compile/grammar.hpp"

namespace pmusim::runner {
namespace {

using step::Execute;
using text::cat;
using Value = std::uint64_t;

constexpr Range levels{0, 255};

std::uint8_t narrow(Value value) { return static_cast<std::uint8_t>(value); }

class WorkCompiler {
 public:
  WorkCompiler(const Node& node, Reader& reader, Vocabulary& vocabulary,
               const model::PmuDescription& cpu)
      : node_(node), reader_(reader), vocabulary_(vocabulary), cpu_(cpu) {}

  Execute compile() {
    const auto set_cycles = [](Execute& step, Value value) { step.work.cycles = value; };
    const auto set_ip = [](Execute& step, Value value) { step.work.ip = value; };
    step_.halt = node_.find("halt") != nullptr;
    assign(node_.find(step_.halt ? "halt" : "run"), {0, model::longest_run}, set_cycles);
    assign(node_.find("ip"), {}, set_ip);
    assign(node_.find("from"), {}, set_ip);
    assign(node_.find("length"), levels,
           [](Execute& step, Value value) { step.work.length = narrow(value); });
    assign(node_.find("data_address"), {},
           [](Execute& step, Value value) { step.work.data_address = value; });
    step_.work.mode = mode("mode");
    step_.work.marked = flag("marked", false);
    if (step_.work.marked && cpu_.identity.architecture != arch::Architecture::power4) {
      reader_.fail_at_key(*node_.find("marked"),
                          cat(cpu_.name, " does not mark instructions; remove \"marked\""));
    }
    if (const Node* kind = node_.find("branch")) add_branch(*kind);
    if (const Node* signals = node_.find("signals")) add_signals(*signals);
    if (const Node* requests = node_.find("offcore")) add_requests(*requests);
    if (const Node* loads = node_.find("loads")) add_loads(*loads);
    return std::move(step_);
  }

 private:
  template <class Setter>
  void assign(const Node* node, Range range, Setter setter) {
    if (node == nullptr) return;
    Number number = reader_.number(*node, range);
    if (number.formula) {
      step_.patches.push_back({std::move(number), setter});
    } else {
      setter(step_, number.constant);
    }
  }

  bool flag(std::string_view key, bool usual) const {
    const Node* node = node_.find(key);
    return node != nullptr ? reader_.boolean(*node) : usual;
  }

  std::optional<Mode> mode(std::string_view key) const {
    const Node* node = node_.find(key);
    if (node == nullptr) return std::nullopt;
    return static_cast<Mode>(reader_.word(*node, arch::mode_names, "mode"));
  }

  void add_branch(const Node& kind) {
    step_.work.branch = Branch{
        .kind = static_cast<BranchKind>(reader_.word(kind, arch::branch_kind_names, "branch kind")),
        .taken = flag("taken", true),
        .mispredicted = flag("mispredicted", false),
        .to_mode = mode("to_mode")};
    assign(step_.work.branch->taken ? &reader_.member(node_, "to") : node_.find("to"), {},
           [](Execute& step, Value value) { step.work.branch->to = value; });
  }

  void add_signals(const Node& signals) {
    reader_.require(signals, Node::Kind::object, R"(an object, such as {"instructions": 2})");
    std::map<Signal, std::string_view> given;
    for (const Node& level : signals.children) {
      const Driven driven = vocabulary_.signal_at_key(level);
      if (const auto* request = std::get_if<OffcoreRequest>(&driven)) {
        add_request(request->bits, &level);
      } else if (const auto* load = std::get_if<Load>(&driven)) {
        step_.loads.insert(step_.loads.end(), reader_.constant(level, levels), *load);
      } else {
        const auto [earlier, added] = given.emplace(std::get<Signal>(driven), level.key);
        if (!added) {
          reader_.fail_at_key(level,
                              cat(text::quote(level.key), " and ", text::quote(earlier->second),
                                  " are one signal on ", cpu_.name, "; keep only one"));
        }
        vocabulary_.give(earlier->first);
        step_.signals.push_back({earlier->first});
        assign(&level, levels, [at = step_.signals.size() - 1](Execute& step, Value value) {
          step.signals[at].value = narrow(value);
        });
      }
    }
  }

  void add_request(Value bits, const Node* count) {
    for (const std::uint64_t code : cpu_.offcore->codes) vocabulary_.give_event(code);
    step_.offcore.push_back({bits});
    assign(count, levels, [at = step_.offcore.size() - 1](Execute& step, Value value) {
      step.offcore[at].count = narrow(value);
    });
    Value total = 0;
    for (const OffcoreRequest& request : step_.offcore) total += request.count;
    if (total > levels.most || step_.offcore.size() > levels.most) {
      reader_.fail(node_, "a cycle has 255 offcore requests at most; lower the counts");
    }
  }

  Value named_bits(const Node& names, const std::vector<model::NamedBits>& table,
                   std::string_view what, Value valid) {
    std::vector<std::string_view> words;
    words.reserve(table.size());
    for (const auto& entry : table) words.push_back(entry.name);
    Value bits = 0;
    for (const Node& name : Reader::one_or_many(names)) {
      const bool is_name =
          name.kind == Node::Kind::string && is_identifier(name.text) && !reader_.knows(name.text);
      bits |= is_name ? table[reader_.word(name, words, what)].bits : reader_.constant(name);
    }
    if (bits == 0 || (bits & ~valid) != 0)
      reader_.fail(names,
                   cat("an offcore ", what, " has bits within ", text::hex(valid), "; name one"));
    return bits;
  }

  void add_requests(const Node& requests) {
    if (!cpu_.offcore)
      reader_.fail_at_key(requests,
                          cat(cpu_.name, " has no offcore response registers; remove \"offcore\""));
    const model::OffcoreLayout& layout = *cpu_.offcore;
    for (const Node& request : Reader::one_or_many(requests)) {
      reader_.require_keys(request, grammar::offcore_keys);
      Value bits = named_bits(reader_.member(request, "request"), layout.requests, "request",
                              layout.request_bits);
      bits |= named_bits(reader_.member(request, "response"), layout.responses, "response",
                         layout.any_response | layout.supplier_bits | layout.snoop_bits);
      add_request(bits, request.find("count"));
    }
  }

  void add_loads(const Node& loads) {
    for (const Node& load : Reader::one_or_many(loads)) {
      reader_.require_keys(load, grammar::load_keys);
      const Node* const count = load.find("count");
      for (Value copies = count != nullptr ? reader_.constant(*count, {1, levels.most}) : 1;
           copies > 0; --copies) {
        const std::size_t at = step_.loads.size();
        if (at >= levels.most)
          reader_.fail(load, "a cycle has 255 loads at most; lower the counts");
        step_.loads.emplace_back();
        assign(&reader_.member(load, "latency"), {0, 0xffffffff},
               [at](Execute& step, Value value) { step.loads[at].latency = value; });
        assign(load.find("address"), {},
               [at](Execute& step, Value value) { step.loads[at].address = value; });
        assign(load.find("source"), {0, 0xff},
               [at](Execute& step, Value value) { step.loads[at].source = narrow(value); });
      }
    }
  }

  const Node& node_;
  Reader& reader_;
  Vocabulary& vocabulary_;
  const model::PmuDescription& cpu_;
  Execute step_;
};

}  // namespace

Execute compile_work(const Node& node, Reader& reader, Vocabulary& vocabulary,
                     const model::PmuDescription& cpu) {
  return WorkCompiler(node, reader, vocabulary, cpu).compile();
}

}  // namespace pmusim::runner
