#include "scenarios/runner/json/document.hpp"

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>

#include "model/arch/text.hpp"

namespace pmusim::runner {
namespace {

using nlohmann::json;
using text::cat;
using Kind = Node::Kind;

/// Lets the builder see how far the parser has read.
class TextBuffer : public std::streambuf {
 public:
  explicit TextBuffer(const std::string& text) {
    char* const start = const_cast<char*>(text.data());
    setg(start, start, start + text.size());
  }
  Offset position() const { return static_cast<Offset>(gptr() - eback()); }
};

std::string_view likely_fix(std::string_view text, std::size_t at, std::string_view problem) {
  const auto mentions = [&](std::string_view words) {
    return problem.find(words) != std::string_view::npos;
  };
  const std::size_t before =
      at == 0 ? std::string_view::npos : text.find_last_not_of(" \t\r\n", at - 1);
  const char previous = before == std::string_view::npos ? ' ' : text[before];
  const char here = at < text.size() ? text[at] : ' ';
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    return "the file is UTF-16: save it as UTF-8";
  }
  if (mentions("UTF-8")) return "save the file as UTF-8";
  if (mentions("end of input") && at >= text.size()) {
    return previous == ' ' ? R"(the file is empty: start with {"cpu": "skylake", "steps": []})"
                           : "close every { and [";
  }
  if (previous == ',' && (here == ']' || here == '}'))
    return "remove the comma before this bracket";
  if (previous == '0' && (here == 'x' || here == 'X' || here == 'b'))
    return R"(put the number in quotes, as in "0x10")";
  if (here == '#') return "start a comment with //";
  if ((here & 0x80) != 0) return "use plain double quotes and plain spaces";
  if (mentions("invalid literal")) return "put keys and text in double quotes";
  if (mentions("expected ']'") || mentions("expected '}'"))
    return "check for a missing comma or bracket before this";
  return "correct the JSON here";
}

class TreeBuilder : public json::json_sax_t {
 public:
  TreeBuilder(const Source& source, const TextBuffer& buffer,
              std::unordered_set<std::string>& strings, Node& root)
      : source_(source), buffer_(buffer), strings_(strings), root_(root) {}

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add({.kind = Kind::boolean, .number = value}); }
  bool number_integer(std::int64_t value) override {
    return add_number({.kind = Kind::integer,
                       .negative = value < 0,
                       .number = static_cast<std::uint64_t>(value)});
  }
  bool number_unsigned(std::uint64_t value) override {
    return add_number({.kind = Kind::integer, .number = value});
  }
  bool number_float(double /*rounded*/, const std::string& digits) override {
    return add_number({.kind = Kind::decimal, .text = keep(digits)});
  }
  bool string(std::string& value) override {
    return add({.kind = Kind::string, .text = keep(value)});
  }
  bool binary(json::binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::array); }
  bool end_array() override { return close(); }

  bool end_object() override {
    check_keys(*open_.back());
    return close();
  }

  bool key(std::string& name) override {
    key_ = keep(name);
    key_offset_ = std::exchange(token_end_, buffer_.position());
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& error) override {
    // Its message starts with a position of its own, and may end with raw input.
    std::string_view problem = error.what();
    const auto dash = problem.find(" - ");
    problem = problem.substr(dash != std::string_view::npos ? dash + 3 : problem.find("] ") + 2);
    problem = problem.substr(0, problem.find("; last read"));
    const std::size_t at = position - std::min<std::size_t>(position, 1);
    throw BadInput(source_.locate_byte(at), cat("not valid JSON: ", text::printable(problem), "; ",
                                                likely_fix(source_.text(), at, problem)));
  }

 private:
  std::string_view keep(const std::string& words) { return *strings_.insert(words).first; }

  Node& place(Node node) {
    node.offset = std::exchange(token_end_, buffer_.position());
    node.key = std::exchange(key_, {});
    node.key_offset = key_offset_;
    return open_.empty() ? root_ = std::move(node)
                         : open_.back()->children.emplace_back(std::move(node));
  }

  bool add(Node node) {
    place(std::move(node));
    return true;
  }

  bool add_number(Node node) {
    place(std::move(node));
    --token_end_;  // The parser has read one character past it.
    return true;
  }

  bool open(Kind kind) {
    open_.push_back(&place({.kind = kind}));
    if (open_.size() <= Document::deepest) return true;
    throw BadInput(source_.locate(open_.back()->offset),
                   cat("brackets nest more than ", Document::deepest, " deep; flatten the steps"));
  }

  bool close() {
    open_.back()->children.shrink_to_fit();
    open_.pop_back();
    token_end_ = buffer_.position();
    return true;
  }

  void check_keys(const Node& object) {
    members_.clear();
    for (const Node& member : object.children) members_.emplace_back(member.key, member.key_offset);
    std::sort(members_.begin(), members_.end());
    const auto twin =
        std::adjacent_find(members_.begin(), members_.end(),
                           [](const auto& a, const auto& b) { return a.first == b.first; });
    if (twin == members_.end()) return;
    throw BadInput(source_.locate(std::next(twin)->second),
                   cat("repeated key ", text::quote(twin->first), ", first given in line ",
                       source_.locate(twin->second).line, "; keep only one"));
  }

  const Source& source_;
  const TextBuffer& buffer_;
  std::unordered_set<std::string>& strings_;
  Node& root_;
  std::vector<Node*> open_;
  std::vector<std::pair<std::string_view, Offset>> members_;
  std::string_view key_;
  Offset key_offset_ = 0;
  Offset token_end_ = 0;
};

}  // namespace

const Node* Node::find(std::string_view name) const {
  const auto found = std::find_if(children.begin(), children.end(),
                                  [&](const Node& child) { return child.key == name; });
  return found == children.end() ? nullptr : &*found;
}

Document::Document(Source source) : source_(std::make_shared<const Source>(std::move(source))) {
  TextBuffer buffer(source_->text());
  std::istream stream(&buffer);
  TreeBuilder builder(*source_, buffer, strings_, root_);
  json::sax_parse(stream, &builder, json::input_format_t::json, true, true);
  // The parser takes a NUL for the end of the text.
  if (const auto nul = source_->text().find('\0'); nul != std::string::npos) {
    throw BadInput(source_->locate_byte(nul), "the file holds a NUL byte; remove it");
  }
}

}  // namespace pmusim::runner
