#include "scenarios/cli/run/sweep_grid.hpp"

#include "model/arch/text.hpp"
#include "scenarios/cli/scenario_options.hpp"

namespace pmusim::cli {
namespace {

constexpr std::string_view example = "--vary timing.pmi_latency=0..200";

[[noreturn]] void refuse_size() {
  throw UsageError("a sweep has 1,000,000,000 runs at most; narrow a range, or give it a :STEP");
}

Axis parse_axis(const std::string& written) {
  const auto [key, range] = parse_assignment(written, example);
  const auto dots = range.find("..");
  if (dots == std::string::npos)
    throw UsageError(text::cat(text::quote(written), " needs a range, as in ", example));
  if (range.starts_with('-'))
    throw UsageError(
        "a range cannot be negative; vary n from 0, and write \"n - 2\" or \"-n\" in the scenario");
  const auto colon = range.find(':', dots);
  const std::uint64_t first = parse_number(range.substr(0, dots), "--vary");
  const std::uint64_t last = parse_number(range.substr(0, colon).substr(dots + 2), "--vary");
  const std::uint64_t step =
      colon == std::string::npos ? 1 : parse_number(range.substr(colon + 1), "--vary");
  if (step == 0) throw UsageError(text::cat(text::quote(written), " needs a step of 1 or more"));
  if (first > last)
    throw UsageError(text::cat(text::quote(written), " must go upwards, as in ", example));
  if ((last - first) / step >= SweepGrid::most_points) refuse_size();
  return {key, first, step, (last - first) / step + 1};
}

}  // namespace

SweepGrid::SweepGrid(std::span<const std::string> ranges) {
  if (ranges.empty()) throw UsageError(text::cat("say what to vary, as in ", example));
  for (const std::string& written : ranges) {
    const Axis axis = parse_axis(written);
    for (const Axis& earlier : axes_) {
      if (earlier.key == axis.key)
        throw UsageError(text::cat(text::quote(axis.key), " is varied twice; keep one range"));
    }
    size_ *= axis.count;
    if (size_ > most_points) refuse_size();
    axes_.push_back(axis);
  }
}

std::vector<std::uint64_t> SweepGrid::values(std::uint64_t point) const {
  std::vector<std::uint64_t> found(axes_.size());
  for (std::size_t index = axes_.size(); index-- > 0; point /= axes_[index].count) {
    found[index] = axes_[index].value(point % axes_[index].count);
  }
  return found;
}

}  // namespace pmusim::cli
