#include "scenarios/runner/match.hpp"

#include "model/arch/text.hpp"
#include "model/core/recorder.hpp"

namespace pmusim::runner {
namespace {

using Kind = StateNode::Kind;
using Test = Matcher::Test;
using text::cat;

std::string spell(Kind kind, std::uint64_t number) {
  if (kind == Kind::boolean) return number != 0 ? "true" : "false";
  return kind == Kind::bits ? text::hex(number) : std::to_string(number);
}

std::string spell(const StateNode& node) {
  switch (node.kind) {
    case Kind::absent:
      return "nothing yet";
    case Kind::null:
      return "null";
    case Kind::text:
      return cat('"', text::printable(node.text, 1000), '"');
    case Kind::object:
      return "an object";
    default:
      return spell(node.kind, node.number);
  }
}

class Matching {
 public:
  Matching(const std::function<std::uint64_t(const Number&)>& evaluate, model::Recorder* recorder)
      : evaluate_(evaluate), recorder_(recorder) {}

  std::vector<Mismatch> mismatches;

  void match(const Matcher& matcher, const StateNode& node, const std::string& path) {
    const auto differ = [&](std::string expected) {
      mismatches.push_back({matcher.offset, path, std::move(expected), spell(node)});
    };
    if (recorder_ != nullptr) {
      recorder_->pin(static_cast<std::uint64_t>(node.kind));
      recorder_->pins().add(node.text);
      recorder_->number(node.number);
    }
    switch (matcher.kind) {
      case Matcher::Kind::null:
        if (node.kind != Kind::null) differ("null");
        break;
      case Matcher::Kind::text:
        if (node.kind != Kind::text || node.text != matcher.text) differ(text::quote(matcher.text));
        break;
      case Matcher::Kind::containing:
        if (node.text.find(matcher.text) == std::string::npos)
          differ(cat("text containing ", text::quote(matcher.text)));
        break;
      case Matcher::Kind::boolean:
      case Matcher::Kind::number:
        test(matcher, node, path);
        break;
      case Matcher::Kind::elements:
        test(matcher, node, cat(path, ".length"));
        for (std::size_t at = 0; at < matcher.children.size() && at < node.number; ++at) {
          match(matcher.children[at], node.element(at), cat(path, '[', at, ']'));
        }
        break;
      case Matcher::Kind::members:
        if (node.kind != Kind::object) return differ("an object");
        for (const Matcher& child : matcher.children) {
          match(child, node.member(child.key), cat(path, path.empty() ? "" : ".", child.key));
        }
    }
  }

 private:
  void test(const Matcher& matcher, const StateNode& node, const std::string& path) {
    bool holds = node.kind != Kind::absent && node.kind != Kind::object;
    std::vector<std::string> wanted;
    for (const Test& test : matcher.tests) {
      const std::uint64_t value = evaluate_(test.value);
      const std::string spelt = spell(node.kind, value);
      if (test.kind == Test::Kind::masked) {
        const std::uint64_t mask = evaluate_(test.mask);
        if (recorder_ != nullptr) recorder_->pins().add_masking(node.number, mask);
        holds = holds && (node.number & mask) == value;
        wanted.push_back(cat(text::hex(value), " under the mask ", text::hex(mask)));
      } else if (test.kind == Test::Kind::equal) {
        holds = holds && node.number == value;
        wanted.push_back(spelt);
      } else {
        const bool at_least = test.kind == Test::Kind::at_least;
        holds = holds && (at_least ? node.number >= value : node.number <= value);
        wanted.push_back(cat(at_least ? "at least " : "at most ", spelt));
      }
    }
    if (!holds) mismatches.push_back({matcher.offset, path, text::listed(wanted), spell(node)});
  }

  const std::function<std::uint64_t(const Number&)>& evaluate_;
  model::Recorder* recorder_;
};

}  // namespace

std::vector<Mismatch> match(const Matcher& matcher, const StateNode& state,
                            const std::function<std::uint64_t(const Number&)>& evaluate,
                            model::Recorder* recorder) {
  Matching matching(evaluate, recorder);
  matching.match(matcher, state, "");
  return std::move(matching.mismatches);
}

}  // namespace pmusim::runner
