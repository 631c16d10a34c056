#include <iostream>
#include <sstream>

#include "model/arch/text.hpp"
#include "scenarios/cli/programs/program_run.hpp"
#include "scenarios/programs/perf_data.hpp"

namespace pmusim::cli {
namespace {

using driver::BranchWord;
using text::cat;

/// A prime, so that samples do not keep step with a loop.
constexpr std::uint64_t usual_period = 50'021;

BranchWord branch_word(const std::string& written) {
  const auto& names = driver::branch_word_names;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (text::same_name(written, names[index])) return static_cast<BranchWord>(index);
  }
  throw UsageError(
      cat("unknown branch filter ", text::quote(written), text::did_you_mean(written, names)));
}

std::optional<driver::BranchFilter> branch_filter(const Arguments& arguments) {
  std::string list = arguments.has("branch-any") ? "any," : "";
  for (const std::string& words : arguments.all("branch-filter")) list += words + ',';
  if (const auto method = arguments.get("call-graph")) {
    if (!text::same_name(*method, "lbr")) {
      throw UsageError("call graphs come only from the LBR; use --call-graph lbr");
    }
  }
  if (arguments.has("call-graph") || arguments.has("callers")) list += "call_stack,";
  if (list.empty()) return std::nullopt;
  driver::BranchFilter filter;
  std::istringstream words(list);
  for (std::string word; std::getline(words >> std::ws, word, ',');) filter.add(branch_word(word));
  return filter;
}

int record_samples(const Arguments& arguments) {
  if (arguments.has("freq")) throw UsageError("time is simulated, so give a period with -c N");
  const auto period = arguments.number("count");
  if (period == 0) throw UsageError("a period must be at least 1");
  const program::Sampling sampling{period.value_or(usual_period), branch_filter(arguments)};
  ProgramRun run(arguments, "cycles", sampling);

  std::vector<program::SampledEvent> events;
  for (const program::MeasuredEvent& event : run.measurement().events()) {
    const driver::EventSpec& spec = event.listed.spec;
    if (event.unsupported) {
      throw program::EventsRefused(cat(spec.text, " is not supported: ", *event.unsupported));
    }
    events.push_back({spec, event.encoding, sampling.period, sampling.branches});
  }
  const std::string path = arguments.required("output");
  program::PerfDataWriter profile(path, std::move(events));
  program::Measurement::Hooks& hooks = run.measurement().hooks();
  hooks.on_new_thread = [&](const program::Process& process, program::ThreadId thread) {
    profile.add_thread(process, thread, run.now());
  };
  hooks.on_mapping = [&](const program::Mapping& it) { profile.add_mapping(it, run.now()); };
  hooks.on_sample = std::bind_front(&program::PerfDataWriter::add_sample, &profile);

  const int status = run.run();
  profile.finish();
  std::cerr << cat("[ pmusim record: wrote ", text::counted(profile.samples(), "sample"), " to ",
                   text::printable(path, 4096),
                   profile.samples() == 0 ? "; a shorter period, -c N, would give some" : "",
                   " ]\n");
  return status;
}

}  // namespace

Command record_command() {
  return {"record",
          "[OPTIONS] -- PROGRAM [ARGUMENTS]",
          "Sample a real program on a simulated PMU into a perf.data, as perf record does.\n"
          "The usual event is cycles. Exits as the program does.",
          with_program_options(
              {events_option,
               {"count,c", "N", "take a sample every N events (default 50021)"},
               {"freq,F", "HZ", "refused: use -c"},
               {"branch-any,b", "", "add the last branches to each sample; the same as -j any"},
               {"branch-filter,j", "LIST",
                "add only these: any_call, any_ret, ind_call, cond, call_stack...", true},
               {"callers,g", "", "add a call graph; the same as -j call_stack"},
               {"call-graph", "lbr", "the same as -g"},
               file_option("output,o", FileUse::output, "the profile (default perf.data)",
                           "perf.data")}),
          "  pmusim record -b -- ./hot && perf report\n"
          "  pmusim record -j call_stack -- ./hot && perf report --stdio\n"
          "  pmusim record -e br_inst_retired.near_taken:pp -c 10007 -b --replay hot.trace\n",
          [](const Arguments& arguments) { return unless_refused(record_samples, arguments); },
          true};
}

}  // namespace pmusim::cli
