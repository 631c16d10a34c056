#include "scenarios/cli/run/sweep_grid.hpp"

#include <sstream>

#include "model/arch/text.hpp"
#include "scenarios/cli/scenario_options.hpp"

namespace pmusim::cli {
namespace {

constexpr std::string_view example = "--vary timing.pmi_latency=0..200";

[[noreturn]] void refuse_size() {
  throw UsageError("a sweep has 1,000,000,000 runs at most; narrow a range, or give it a :STEP");
}

bool starts_with_digit(std::string_view word) { return word.find_first_of("0123456789") == 0; }

std::optional<std::uint64_t> number_in(std::string_view word) {
  try {
    return runner::parse_number(word);
  } catch (const runner::BadNumber&) {
    return std::nullopt;
  }
}

std::vector<std::string> parse_list(const std::string& written, const std::string& list,
                                    bool of_paths) {
  std::vector<std::string> values;
  std::istringstream items(list + ',');
  for (std::string value; std::getline(items >> std::ws, value, ',');) {
    value.erase(value.find_last_not_of(' ') + 1);
    // As in 1,000..2,000, or 0-200, which would be taken for a subtraction.
    const bool is_mistyped = !of_paths && starts_with_digit(value) &&
                             (!number_in(value) || (value.size() == 3 && value[0] == '0' &&
                                                    starts_with_digit(value.substr(1))));
    if (value.empty() || is_mistyped) {
      throw UsageError(text::cat(text::quote(written), " needs one range, as in ", example,
                                 ", or a list, as in --vary params.n=999,1000"));
    }
    values.push_back(value);
  }
  return values;
}

}  // namespace

Axis parse_axis(const std::string& written) {
  const auto [key, range] = parse_assignment(written, example);
  const auto dots = range.find("..");
  const bool is_path = key == "cpu";
  if (is_path || dots == std::string::npos || range.find(',') != std::string::npos) {
    Axis axis{.key = key, .listed = parse_list(written, range, is_path)};
    axis.count = axis.listed.size();
    return axis;
  }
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

std::optional<std::uint64_t> Axis::number(std::uint64_t position) const {
  return is_range() ? value(position) : number_in(listed[position]);
}

std::string Axis::text(std::uint64_t from, std::uint64_t to, std::uint64_t stride) const {
  std::string out = text(from);
  if (is_range() && from != to)
    return text::cat(out, "..", text(to), step * stride == 1 ? "" : text::cat(':', step * stride));
  for (std::uint64_t at = from + stride; at <= to; at += stride) out += ',' + text(at);
  return out;
}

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

std::vector<std::uint64_t> SweepGrid::positions(std::uint64_t point) const {
  std::vector<std::uint64_t> found(axes_.size());
  for (std::size_t index = axes_.size(); index-- > 0; point /= axes_[index].count)
    found[index] = point % axes_[index].count;
  return found;
}

std::vector<runner::Override> SweepGrid::settings(std::uint64_t point) const {
  const std::vector<std::uint64_t> at = positions(point);
  std::vector<runner::Override> all;
  all.reserve(axes_.size());
  for (std::size_t index = 0; index < axes_.size(); ++index)
    all.push_back({axes_[index].key, axes_[index].text(at[index])});
  return all;
}

std::vector<std::uint64_t> SweepGrid::landmarks() const {
  std::vector<std::uint64_t> points{0, size_ - 1};
  std::uint64_t stride = size_;
  for (const Axis& axis : axes_) {
    stride /= axis.count;
    for (std::uint64_t at = 1; at < axis.listed.size(); ++at) points.push_back(at * stride);
  }
  return points;
}

}  // namespace pmusim::cli
