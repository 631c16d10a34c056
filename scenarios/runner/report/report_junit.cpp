// Results as JUnit XML. It holds no times, so that it is the same from run to run.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/arch/text.hpp"
#include "scenarios/runner/report/report.hpp"

namespace pmusim::runner {
namespace {

using text::cat;

std::string escaped(const std::string& words) {
  // Through JSON and back, which replaces whatever is not UTF-8.
  using nlohmann::json;
  const auto valid = json::parse(json(words).dump(-1, ' ', false, json::error_handler_t::replace))
                         .get<std::string>();
  std::string out;
  for (std::string_view rest = valid; !rest.empty(); rest.remove_prefix(1)) {
    const char c = rest.front();
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      out += "\xef\xbf\xbd";  // XML has no U+FFFE or U+FFFF.
      rest.remove_prefix(2);
    } else if (std::string_view("<>&\"\n\t").find(c) != std::string_view::npos) {
      out += cat("&#", int{c}, ';');
    } else {
      out += text::printable(rest.substr(0, 1));
    }
  }
  return out;
}

}  // namespace

std::string junit_case(const Result& result) {
  std::string body;
  if (result.verdict == Verdict::skipped) body = "<skipped/>";
  if (result.verdict >= Verdict::failed) {
    const bool bad_input = result.verdict == Verdict::bad_input;
    const auto describe = [&](const Failure& failure) {
      return bad_input ? cat(failure.where.text(), ": ", failure.message) : failure_text(failure);
    };
    const std::string_view tag = bad_input ? "error" : "failure";
    body = cat('<', tag, " type=\"", bad_input ? "bad input" : "check", "\" message=\"",
               escaped(describe(result.failures.front())), "\">");
    for (const Failure& failure : result.failures) body += cat(escaped(describe(failure)), '\n');
    body += cat("</", tag, '>');
  }
  return cat("    <testcase classname=\"", escaped(result.file), "\" name=\"", escaped(result.name),
             "\">", body, "</testcase>\n");
}

std::string junit_document(const std::string& cases, const std::vector<Verdict>& verdicts) {
  const auto count = [&](Verdict verdict) {
    return std::count(verdicts.begin(), verdicts.end(), verdict);
  };
  const std::string totals =
      cat("tests=\"", verdicts.size(), "\" failures=\"", count(Verdict::failed), "\" errors=\"",
          count(Verdict::bad_input), '"');
  return cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
             ">\n  <testsuite name=\"pmusim\" ", totals, " skipped=\"", count(Verdict::skipped),
             "\">\n", cases, "  </testsuite>\n</testsuites>\n");
}

}  // namespace pmusim::runner
