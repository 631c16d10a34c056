// Results as JSON.
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/arch/text.hpp"
#include "scenarios/runner/report/report.hpp"

namespace pmusim::runner {
namespace {

using Json = nlohmann::ordered_json;
using Kind = StateNode::Kind;

/// No tree is built, since a run may keep millions of samples.
void write_state(std::ostream& out, std::string& pending, const StateNode& node) {
  constexpr std::size_t block = 1 << 16;
  switch (node.kind) {
    case Kind::boolean:
      pending += node.number != 0 ? "true" : "false";
      break;
    case Kind::count:
      pending += std::to_string(node.number);
      break;
    case Kind::bits:
      pending += text::cat("\"0x", text::hex_digits(node.number), '"');
      break;
    case Kind::text:
      pending += json_string(node.text);
      break;
    case Kind::array:
      pending += '[';
      for (std::size_t at = 0; at < node.number && out.good(); ++at) {
        if (at > 0) pending += ',';
        write_state(out, pending, node.element(at));
      }
      pending += ']';
      break;
    case Kind::object: {
      const char* separator = "";
      pending += '{';
      for (const std::string& key : node.keys()) {
        pending.append(std::exchange(separator, ",")).append(json_string(key)) += ':';
        write_state(out, pending, node.member(key));
      }
      pending += '}';
      break;
    }
    default:
      pending += "null";
  }
  if (pending.size() >= block) out << std::exchange(pending, {});
}

void write_state(std::ostream& out, const StateNode& state) {
  std::string pending;
  write_state(out, pending, state);
  out << pending;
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

std::string json_string(std::string_view words) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::all_of(words.begin(), words.end(), is_plain) ? text::cat('"', words, '"')
                                                           : dump(words);
}

std::string json_text(const StateNode& state) {
  std::ostringstream out;
  write_state(out, state);
  return out.str();
}

void write_json(std::ostream& stream, const Result& result, const StateNode* state,
                const std::function<void()>& timeline) {
  Json out{
      {"file", result.file}, {"name", result.name}, {"passed", result.verdict < Verdict::failed}};
  if (result.verdict == Verdict::skipped) out["skipped"] = true;
  if (result.verdict == Verdict::bad_input) out["bad_input"] = true;
  out["checks"] = result.checks;
  out["failures"] = Json::array();
  for (const Failure& failure : result.failures) out["failures"].push_back(to_json(failure));
  if (!result.notes.empty()) out["notes"] = result.notes;
  std::string start = dump(out);
  start.pop_back();  // The object goes on.
  stream << start;
  if (timeline) {
    stream << R"(,"timeline":[)";
    timeline();
    stream << ']';
  }
  if (state != nullptr) write_state(stream << R"(,"state":)", *state);
  stream << "}\n";
}

}  // namespace pmusim::runner
