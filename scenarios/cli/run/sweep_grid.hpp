// The values that a sweep tries, and the ranges of them that fail.
#pragma once

#include <string>
#include <vector>

#include "scenarios/runner/scenario.hpp"

namespace pmusim::cli {

struct Axis {
  std::string key;
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 1;

  std::uint64_t value(std::uint64_t position) const { return first + position * step; }
};

/// Points are numbered with the last axis varying fastest.
class SweepGrid {
 public:
  static constexpr std::uint64_t most_points = 1'000'000'000;

  /// From each KEY=A..B or KEY=A..B:STEP. Throws UsageError.
  explicit SweepGrid(std::span<const std::string> ranges);

  const std::vector<Axis>& axes() const { return axes_; }
  std::uint64_t size() const { return size_; }
  std::vector<std::uint64_t> values(std::uint64_t point) const;
  bool in_one_row(std::uint64_t a, std::uint64_t b) const {
    return a / axes_.back().count == b / axes_.back().count;
  }

 private:
  std::vector<Axis> axes_;
  std::uint64_t size_ = 1;
};

}  // namespace pmusim::cli
