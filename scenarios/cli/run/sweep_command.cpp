#include <iostream>
#include <thread>

#include "scenarios/cli/json_output.hpp"
#include "scenarios/cli/progress_bar.hpp"
#include "scenarios/cli/run/sweep_grid.hpp"
#include "scenarios/cli/scenario_options.hpp"
#include "scenarios/cli/worker_pool.hpp"
#include "scenarios/runner/report/report.hpp"

namespace pmusim::cli {
namespace {

using text::cat;

/// Failing points that follow one another along the last axis, among those that were run.
struct FailingRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

class Sweep {
 public:
  explicit Sweep(const Arguments& arguments)
      : arguments_(arguments),
        grid_(arguments.all("vary")),
        share_(shard(arguments)),
        options_(run_options(arguments)),
        fixed_(overrides(arguments)),
        document_(runner::Source::read(arguments.operands.front())) {
    // Mistakes, and ranges that reach too far, show before any time is spent.
    for (const std::uint64_t point : {std::uint64_t{0}, grid_.size() - 1}) {
      if (compile(point).is_long && options_.engine == Engine::step) {
        throw UsageError(
            "the scenario is marked \"long\"; use the skip engine, or --set long=false");
      }
    }
  }

  int run() {
    ProgressBar bar(runs());
    run_jobs(
        runs(), jobs(arguments_, std::max(std::thread::hardware_concurrency(), 1U)),
        [&](std::uint64_t index) { return try_point(share_.item(index)); },
        [&](std::uint64_t index, const std::optional<Message>& message) {
          note(share_.item(index),
               message.value_or(
                   Message{error, cat("with ", describe({share_.item(index), share_.item(index)}),
                                      ", the process was killed")}));
          bar.show(index + 1, failed_);
        });
    bar.clear();
    if (!checked_something_ && !options_.strict && runs() > 0) {
      std::cerr << "The sweep " << runner::checked_nothing << ". Add one, or use --strict.\n";
    }
    if (arguments_.has("json")) {
      print_as_json();
    } else {
      print_as_text();
    }
    return failed_ == 0 ? exit_success : exit_failure;
  }

 private:
  /// The first part of a point's message. An error adds its text, and a failure its cycle too.
  static constexpr const char *passed = "passed", *unchecked = "unchecked", *failed = "failed",
                              *error = "error";

  std::uint64_t runs() const { return share_.share_of(grid_.size()); }

  std::vector<runner::Override> settings(std::uint64_t point) const {
    std::vector<runner::Override> all = fixed_;
    const std::vector<std::uint64_t> values = grid_.values(point);
    for (std::size_t axis = 0; axis < values.size(); ++axis)
      all.push_back({grid_.axes()[axis].key, std::to_string(values[axis])});
    return all;
  }

  runner::Scenario compile(std::uint64_t point) const {
    try {
      return runner::compile(document_, settings(point));
    } catch (const runner::BadInput& bad) {
      throw runner::BadInput(bad.where(),
                             cat(bad.what(), " (with ", describe({point, point}), ')'));
    }
  }

  Message try_point(std::uint64_t point) const {
    try {
      const runner::Scenario scenario = compile(point);
      runner::Run run(scenario, options_);
      run.execute();
      if (run.passed()) return {run.checks_made() > 0 ? passed : unchecked};
      const runner::Failure& first = run.failures().front();
      return {failed, runner::failure_text(first), std::to_string(first.cycle)};
    } catch (const runner::BadInput& bad) {
      return {error, cat(bad.where().text(), ": ", bad.what())};
    }
  }

  void note(std::uint64_t point, const Message& outcome) {
    if (outcome[0] == error) throw std::runtime_error(outcome[1]);
    checked_something_ = checked_something_ || outcome[0] != unchecked;
    if (outcome[0] != failed) return;
    if (failed_++ == 0) {
      first_failure_ = outcome[1];
      first_failure_cycle_ = std::stoull(outcome[2]);
    }
    if (!ranges_.empty() && ranges_.back().last + share_.stride == point &&
        grid_.in_one_row(ranges_.back().last, point)) {
      ranges_.back().last = point;
    } else {
      ranges_.push_back({point, point});
    }
  }

  std::string describe(const FailingRange& range) const {
    const std::vector<std::uint64_t> values = grid_.values(range.first);
    std::string out;
    for (std::size_t axis = 0; axis < values.size(); ++axis)
      out += cat(axis == 0 ? "" : " ", grid_.axes()[axis].key, '=', values[axis]);
    if (range.first == range.last) return out;
    const std::uint64_t step = grid_.axes().back().step * share_.stride;
    return cat(out, "..", grid_.values(range.last).back(), step == 1 ? "" : cat(':', step));
  }

  std::string replay_command() const {
    const std::string& file = arguments_.operands.front();
    std::string out = cat("pmusim run ", shell_word(file.starts_with('-') ? "./" + file : file));
    for (const auto& [key, value] : settings(ranges_.front().first))
      out += cat(" --set ", shell_word(cat(key, '=', value)));
    for (const char* name : {"engine", "max-cycles", "max-steps", "max-storm", "timeout"}) {
      if (const auto value = arguments_.get(name)) out += cat(" --", name, ' ', shell_word(*value));
    }
    out += cat(options_.strict ? " --strict" : "", " --vcd failure.vcd");
    if (first_failure_cycle_ <= model::CycleWindow{}.last) return out;
    const model::CycleWindow window = window_around(first_failure_cycle_);
    return cat(out, " --vcd-window ", window.first, "..", window.last);
  }

  void print_as_text() const {
    std::cout << text::counted(runs(), "run") << ", " << text::grouped(failed_) << " failed\n";
    if (ranges_.empty()) return;
    for (const FailingRange& range : ranges_)
      std::cout << "  fails for " << describe(range) << '\n';
    std::cout << "The first failure:\n  " << first_failure_ << "\nReplay it with:\n  "
              << replay_command() << '\n';
  }

  void print_as_json() const {
    Json out{{"file", arguments_.operands.front()},
             {"runs", runs()},
             {"failed", failed_},
             {"ranges", Json::array()}};
    const auto point_json = [&](std::uint64_t point) {
      Json values;
      for (std::size_t axis = 0; axis < grid_.axes().size(); ++axis)
        values[grid_.axes()[axis].key] = grid_.values(point)[axis];
      return values;
    };
    for (const FailingRange& range : ranges_)
      out["ranges"].push_back(
          {{"first", point_json(range.first)}, {"last", point_json(range.last)}});
    if (!ranges_.empty())
      out.update({{"first_failure", first_failure_}, {"replay", replay_command()}});
    print_json(out);
  }

  const Arguments& arguments_;
  SweepGrid grid_;
  Shard share_;
  runner::RunOptions options_;
  std::vector<runner::Override> fixed_;
  runner::Document document_;
  bool checked_something_ = false;

  std::uint64_t failed_ = 0;
  std::vector<FailingRange> ranges_;
  std::string first_failure_;
  Cycle first_failure_cycle_ = 0;
};

int sweep(const Arguments& arguments) {
  if (arguments.operands.size() != 1) throw UsageError("name one scenario file");
  return Sweep(arguments).run();
}

}  // namespace

Command sweep_command() {
  return {
      "sweep",
      "FILE --vary KEY=A..B [OPTIONS]",
      "Run a scenario for each value of some settings, and report the ranges that fail.\n"
      "It uses every core unless -j says otherwise.",
      with_run_options({{"vary", "KEY=A..B",
                         "a setting and its range, with an optional :STEP; several multiply", true},
                        {"json", "", "print the result as JSON"},
                        jobs_option,
                        shard_option}),
      "  pmusim sweep scenarios/library/tour/05-race.json --vary params.work=900..1100\n"
      "  pmusim sweep my.json --vary timing.pmi_latency=0..200 --vary params.period=100..1000:50 "
      "--strict\n",
      sweep};
}

}  // namespace pmusim::cli
