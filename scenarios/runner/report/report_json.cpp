// Results as JSON.
#include <nlohmann/json.hpp>

#include "model/arch/text.hpp"
#include "scenarios/runner/report/report.hpp"

namespace pmusim::runner {
namespace {

using Json = nlohmann::ordered_json;
using Kind = StateNode::Kind;

Json to_json(const StateNode& node) {
  switch (node.kind) {
    case Kind::boolean:
      return node.number != 0;
    case Kind::count:
      return node.number;
    case Kind::bits:
      return text::hex(node.number);
    case Kind::text:
      return node.text;
    case Kind::array: {
      Json elements = Json::array();
      for (std::size_t at = 0; at < node.number; ++at)
        elements.push_back(to_json(node.element(at)));
      return elements;
    }
    case Kind::object: {
      // Appended directly: the keys are distinct, and looking each one up would take quadratic
      // time.
      const std::vector<std::string> keys = node.keys();
      Json::object_t members;
      members.reserve(keys.size());
      for (const std::string& key : keys) members.emplace_back(key, to_json(node.member(key)));
      return members;
    }
    default:
      return nullptr;
  }
}

Json to_json(const Failure& failure) {
  Json out{{"file", failure.where.file},     {"line", failure.where.line},
           {"column", failure.where.column}, {"cycle", failure.cycle},
           {"message", failure.message},     {"count", failure.count}};
  if (!failure.path.empty())
    out.update(
        {{"check", failure.path}, {"expected", failure.expected}, {"actual", failure.actual}});
  return out;
}

/// A file's name need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string json_text(const StateNode& state) { return dump(to_json(state)); }

std::string json_text(const Result& result, const StateNode* state,
                      const std::vector<std::string>* timeline) {
  Json out{
      {"file", result.file}, {"name", result.name}, {"passed", result.verdict < Verdict::failed}};
  if (result.verdict == Verdict::skipped) out["skipped"] = true;
  if (result.verdict == Verdict::bad_input) out["bad_input"] = true;
  out["checks"] = result.checks;
  out["failures"] = Json::array();
  for (const Failure& failure : result.failures) out["failures"].push_back(to_json(failure));
  if (timeline != nullptr) out["timeline"] = *timeline;
  if (state != nullptr) out["state"] = to_json(*state);
  return dump(out);
}

}  // namespace pmusim::runner
