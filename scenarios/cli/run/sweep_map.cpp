#include "scenarios/cli/run/sweep_map.hpp"

#include <algorithm>

#include "model/arch/text.hpp"

namespace pmusim::cli {
namespace {

using text::cat;

constexpr std::string_view shade_marks = " .+#";

char mark_of(SweepMap::Shade shade) { return shade_marks[static_cast<std::size_t>(shade)]; }

SweepMap::Side side_of(const Axis& axis, std::uint64_t most_cells) {
  return {axis, axis.is_range() ? (axis.count - 1) / most_cells + 1 : 1};
}

std::string cell_label(const SweepMap::Side& side, std::uint64_t cell) {
  const std::uint64_t first = side.first_in(cell), last = side.last_in(cell);
  return text::printable(first == last ? side.axis.text(first)
                                       : cat(side.axis.text(first), "..", side.axis.text(last)));
}

std::size_t widest_label(const SweepMap::Side& side) {
  std::size_t widest = 0;
  for (std::uint64_t cell = 0; cell < side.cells(); ++cell)
    widest = std::max(widest, cell_label(side, cell).size());
  return widest;
}

/// Each label starts above its column. A list has all of them, and a range as many as fit.
std::string column_labels(const SweepMap::Side& columns, std::size_t cell_width) {
  const std::size_t longest = columns.axis.text(columns.axis.count - 1).size();
  const bool all_fit = !columns.axis.is_range() || longest < cell_width;
  const std::size_t stride = all_fit ? 1 : (longest / 10 + 1) * 10;
  std::string line;
  for (std::uint64_t cell = 0; cell < columns.cells(); cell += stride) {
    line = cat(text::padded(line, cell * cell_width),
               text::printable(columns.axis.text(columns.first_in(cell))));
  }
  return line;
}

}  // namespace

SweepMap::SweepMap(const SweepGrid& grid, std::uint64_t most_rows, std::uint64_t most_columns)
    : turned_(grid.axes().front().is_range() && !grid.axes().back().is_range()),
      rows_(side_of(grid.axes().size() == 1 ? Axis{}
                    : turned_               ? grid.axes().back()
                                            : grid.axes().front(),
                    most_rows)),
      columns_(side_of(turned_ ? grid.axes().front() : grid.axes().back(), most_columns)),
      cells_(rows_.cells() * columns_.cells()),
      extents_(rows_.cells()) {}

void SweepMap::add(std::uint64_t point, bool failed) {
  const std::uint64_t across = turned_ ? point / rows_.axis.count : point % columns_.axis.count;
  const std::uint64_t down = turned_ ? point % rows_.axis.count : point / columns_.axis.count;
  const std::uint64_t row = down / rows_.per_cell;
  Shade& cell = cells_[row * columns_.cells() + across / columns_.per_cell];
  const Shade own = failed ? Shade::fails : Shade::passes;
  cell = cell == Shade::not_run || cell == own ? own : Shade::mixed;
  if (!failed) return;
  const Extent before = extents_[row].value_or(Extent{across, across});
  extents_[row] = Extent{std::min(before.first, across), std::max(before.last, across)};
}

std::vector<SweepMap::Shade> SweepMap::shades_used() const {
  std::vector<Shade> used;
  for (const Shade shade : {Shade::fails, Shade::mixed, Shade::passes, Shade::not_run}) {
    if (std::find(cells_.begin(), cells_.end(), shade) != cells_.end()) used.push_back(shade);
  }
  return used;
}

std::string map_text(const SweepMap& map) {
  constexpr std::size_t usual_width = 60;
  const SweepMap::Side& rows = map.rows();
  const SweepMap::Side& columns = map.columns();
  const std::size_t roomy = widest_label(columns) + 1;
  const bool is_range = columns.axis.is_range();
  const std::size_t cell_width = !is_range || roomy * columns.cells() <= usual_width ? roomy : 1;
  const std::string row_key = text::printable(rows.axis.key);
  const std::size_t margin = std::max(row_key.size(), widest_label(rows)) + 2;
  const auto line = [&](std::string_view label, std::string_view rest) {
    const std::string whole = cat(text::right_aligned(label, margin), "  ", rest);
    return cat(whole.substr(0, whole.find_last_not_of(' ') + 1), '\n');
  };

  std::string out = line("", text::printable(columns.axis.key));
  out += line(row_key, column_labels(columns, cell_width));
  for (std::uint64_t row = 0; row < rows.cells(); ++row) {
    std::string marks;
    for (std::uint64_t column = 0; column < columns.cells(); ++column)
      marks += text::padded(std::string(1, mark_of(map.shade(row, column))), cell_width);
    if (const auto& extent = map.failures_in(row); extent && is_range)
      marks += cat("  ", columns.axis.text(extent->first, extent->last));
    out += line(cell_label(rows, row), marks);
  }
  std::string legend;
  for (const SweepMap::Shade shade : map.shades_used()) {
    if (shade == SweepMap::Shade::not_run) continue;
    legend +=
        cat(mark_of(shade), ' ', SweepMap::shade_names[static_cast<std::size_t>(shade)], "   ");
  }
  if (is_range) legend += "(at the right: a row's first and last failure)";
  return out + line("", legend);
}

}  // namespace pmusim::cli
