// The values that a sweep tries.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/runner/scenario.hpp"

namespace pmusim::cli {

/// One --vary: a range of numbers, or a list.
struct Axis {
  std::string key;
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 1;
  std::vector<std::string> listed{};

  bool is_range() const { return listed.empty(); }
  /// In a range.
  std::uint64_t value(std::uint64_t position) const { return first + position * step; }
  /// As --set takes it.
  std::string text(std::uint64_t position) const {
    return is_range() ? std::to_string(value(position)) : listed[position];
  }
  /// Nothing for a word.
  std::optional<std::uint64_t> number(std::uint64_t position) const;
  /// The values from one position to another, as --vary takes them.
  std::string text(std::uint64_t from, std::uint64_t to, std::uint64_t stride = 1) const;
};

/// From KEY=A..B, KEY=A..B:STEP or KEY=A,B,C. Throws UsageError.
Axis parse_axis(const std::string& written);

/// Points are numbered with the last axis varying fastest.
class SweepGrid {
 public:
  static constexpr std::uint64_t most_points = 1'000'000'000;

  /// Throws UsageError.
  explicit SweepGrid(std::span<const std::string> ranges);

  const std::vector<Axis>& axes() const { return axes_; }
  std::uint64_t size() const { return size_; }
  /// Along each axis.
  std::vector<std::uint64_t> positions(std::uint64_t point) const;
  std::vector<runner::Override> settings(std::uint64_t point) const;
  /// A few points, with both ends of each range and every listed value among them.
  std::vector<std::uint64_t> landmarks() const;
  bool in_one_row(std::uint64_t a, std::uint64_t b) const {
    return a / axes_.back().count == b / axes_.back().count;
  }

 private:
  std::vector<Axis> axes_;
  std::uint64_t size_ = 1;
};

}  // namespace pmusim::cli
