// Results as JUnit XML. It holds no times, so that it is the same from run to run.
#include <algorithm>

#include "model/arch/text.hpp"
#include "scenarios/runner/report/report.hpp"
#include "scenarios/runner/report/xml_text.hpp"

namespace pmusim::runner {

using text::cat;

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
               xml_text(describe(result.failures.front())), "\">");
    for (const Failure& failure : result.failures) body += cat(xml_text(describe(failure)), '\n');
    body += cat("</", tag, '>');
  }
  return cat("    <testcase classname=\"", xml_text(result.file), "\" name=\"",
             xml_text(result.name), "\">", body, "</testcase>\n");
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
