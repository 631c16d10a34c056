// Where a sweep over one or two keys fails, as a picture.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "scenarios/cli/run/sweep_grid.hpp"

namespace pmusim::cli {

/// Counts runs in cells, of which each stands for several values if a range is too long to show.
class SweepMap {
 public:
  enum class Shade : std::uint8_t { not_run, passes, mixed, fails };
  static constexpr std::array<std::string_view, 4> shade_names{"not run", "pass", "some fail",
                                                               "fail"};

  /// The rows or the columns.
  struct Side {
    Axis axis;
    std::uint64_t per_cell = 1;

    std::uint64_t cells() const { return (axis.count - 1) / per_cell + 1; }
    std::uint64_t first_in(std::uint64_t cell) const { return cell * per_cell; }
    std::uint64_t last_in(std::uint64_t cell) const {
      return std::min(first_in(cell + 1), axis.count) - 1;
    }
  };
  /// The first and the last column position that failed in a row.
  struct Extent {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  /// The limits hold for ranges: each listed value has a row or a column of its own.
  SweepMap(const SweepGrid& grid, std::uint64_t most_rows, std::uint64_t most_columns);

  void add(std::uint64_t point, bool failed);

  const Side& rows() const { return rows_; }
  const Side& columns() const { return columns_; }
  Shade shade(std::uint64_t row, std::uint64_t column) const {
    return cells_[row * columns_.cells() + column];
  }
  const std::optional<Extent>& failures_in(std::uint64_t row) const { return extents_[row]; }
  /// Those that a legend has to explain.
  std::vector<Shade> shades_used() const;

 private:
  bool turned_;  ///< The last key runs down the side, where a list's words have room.
  Side rows_;
  Side columns_;
  std::vector<Shade> cells_;
  std::vector<std::optional<Extent>> extents_;
};

/// For a terminal.
std::string map_text(const SweepMap& map);
std::string map_svg(const SweepMap& map, const std::string& title, const std::string& subtitle);

}  // namespace pmusim::cli
