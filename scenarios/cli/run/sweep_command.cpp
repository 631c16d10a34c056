#include <iostream>
#include <thread>

#include "scenarios/cli/json_output.hpp"
#include "scenarios/cli/progress_bar.hpp"
#include "scenarios/cli/run/sweep_map.hpp"
#include "scenarios/cli/scenario_options.hpp"
#include "scenarios/cli/worker_pool.hpp"
#include "scenarios/runner/report/report.hpp"

namespace pmusim::cli {
namespace {

using text::cat;

/// Failing points that follow one another along the last axis, if that is a range, among those that
/// were run.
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
    arguments.files->reads(document_);
    for (const std::uint64_t point : grid_.landmarks()) {
      for (const runner::Override& setting : grid_.settings(point))
        add_cpu_file(arguments, setting);
      const runner::Scenario scenario = compile(point);
      title_ = scenario.name;
      if (scenario.is_long && options_.engine == Engine::step) {
        throw UsageError(
            "the scenario is marked \"long\"; use the skip engine, or --set long=false");
      }
    }
    if (grid_.axes().size() == 2 && !arguments.has("json") && !arguments.has("no-map"))
      map_.emplace(grid_, /*most_rows=*/24, /*most_columns=*/60);
    if (const auto path = arguments.get("plot")) {
      if (grid_.axes().size() > 2)
        throw UsageError("--plot draws one key or two; --set the others");
      if (const std::string ending = text::lower(std::filesystem::path(*path).extension().string());
          !ending.empty() && ending != ".svg") {
        throw UsageError("--plot writes SVG; give the file a name that ends in .svg");
      }
      plot_.emplace(grid_, /*most_rows=*/180, /*most_columns=*/360);
      plot_file_.emplace(*path);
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
    if (plot_) save_plot();
    return failed_ == 0 ? exit_success : exit_failure;
  }

 private:
  /// The first part of a point's message. An error adds its text, and a failure its cycle too.
  static constexpr const char *passed = "passed", *unchecked = "unchecked", *failed = "failed",
                              *error = "error";

  std::uint64_t runs() const { return share_.share_of(grid_.size()); }

  std::vector<runner::Override> settings(std::uint64_t point) const {
    std::vector<runner::Override> all = fixed_;
    for (runner::Override& setting : grid_.settings(point)) all.push_back(std::move(setting));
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
    if (map_) map_->add(point, outcome[0] == failed);
    if (plot_) plot_->add(point, outcome[0] == failed);
    if (outcome[0] != failed) return;
    if (failed_++ == 0) {
      first_failure_ = outcome[1];
      first_failure_cycle_ = std::stoull(outcome[2]);
    }
    if (map_ && !ranges_.empty()) return;
    if (!ranges_.empty() && grid_.axes().back().is_range() &&
        ranges_.back().last + share_.stride == point &&
        grid_.in_one_row(ranges_.back().last, point)) {
      ranges_.back().last = point;
    } else {
      ranges_.push_back({point, point});
    }
  }

  std::string describe(const FailingRange& range) const {
    const std::vector<std::uint64_t> from = grid_.positions(range.first);
    const std::vector<std::uint64_t> to = grid_.positions(range.last);
    std::string out;
    for (std::size_t index = 0; index < from.size(); ++index) {
      const Axis& axis = grid_.axes()[index];
      out += cat(index == 0 ? "" : " ", axis.key, '=',
                 text::printable(axis.text(from[index], to[index], share_.stride)));
    }
    return out;
  }

  std::string replay() const {
    return replay_command(arguments_, settings(ranges_.front().first), first_failure_cycle_);
  }

  std::string totals() const {
    return cat(text::counted(runs(), "run"), ", ", text::grouped(failed_), " failed");
  }

  void save_plot() {
    std::string subtitle = cat(arguments_.operands.front(), ": ", totals());
    for (const runner::Override& setting : fixed_)
      subtitle += cat(", ", setting.key, '=', setting.value);
    plot_file_->write(map_svg(*plot_, text::printable(title_, 100), text::printable(subtitle)));
    plot_file_->commit();
  }

  void print_as_text() const {
    std::cout << totals() << '\n';
    if (ranges_.empty()) return;
    if (map_) {
      std::cout << map_text(*map_);
    } else {
      for (const FailingRange& range : ranges_)
        std::cout << "  fails for " << describe(range) << '\n';
    }
    std::cout << "The first failure:\n  " << first_failure_ << "\nReplay it with:\n  " << replay()
              << '\n';
  }

  void print_as_json() const {
    Json out{{"file", arguments_.operands.front()},
             {"runs", runs()},
             {"failed", failed_},
             {"ranges", Json::array()}};
    const auto point_json = [&](std::uint64_t point) {
      Json values;
      const std::vector<std::uint64_t> at = grid_.positions(point);
      for (std::size_t index = 0; index < at.size(); ++index) {
        const Axis& axis = grid_.axes()[index];
        const auto number = axis.number(at[index]);
        values[axis.key] = number ? Json(*number) : Json(axis.text(at[index]));
      }
      return values;
    };
    for (const FailingRange& range : ranges_)
      out["ranges"].push_back(
          {{"first", point_json(range.first)}, {"last", point_json(range.last)}});
    if (!ranges_.empty()) out.update({{"first_failure", first_failure_}, {"replay", replay()}});
    print_json(out);
  }

  const Arguments& arguments_;
  SweepGrid grid_;
  Shard share_;
  runner::RunOptions options_;
  std::vector<runner::Override> fixed_;
  runner::Document document_;
  std::string title_;
  std::optional<model::OutputFile> plot_file_;

  bool checked_something_ = false;
  std::optional<SweepMap> map_;
  std::optional<SweepMap> plot_;
  std::uint64_t failed_ = 0;
  std::vector<FailingRange> ranges_;  ///< With a map, only the first failing point.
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
      with_run_options(
          {{"vary", "KEY=A..B",
            "a setting and its values: A..B, A..B:STEP or A,B,C; several multiply", true},
           file_option("plot", FileUse::output, "draw where it fails, over one key or two, as SVG"),
           {"no-map", "", "over two keys, list the failing ranges in place of the map"},
           {"json", "", "print the result as JSON"},
           jobs_option,
           shard_option}),
      "  pmusim sweep scenarios/library/tour/05-race.json --vary params.work=900..1100\n"
      "  pmusim sweep my.json --vary timing.pmi_latency=0..200 --vary params.period=100..1000:50 "
      "--strict\n"
      "  pmusim sweep my.json --vary cpu=haswell,skylake --vary timing.pmi_latency=0..200 --plot "
      "map.svg\n",
      sweep};
}

}  // namespace pmusim::cli
