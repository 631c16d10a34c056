#include "model/observe/gtkw.hpp"

#include <algorithm>
#include <cmath>

#include "model/arch/text.hpp"

namespace pmusim::model {
namespace {

using text::cat;

/// GTKWave's flags for a trace.
constexpr std::string_view hexadecimal = "@22", decimal = "@24", binary = "@28", words = "@20",
                           ascii = "@820", heading = "@200";

std::string_view format_of(const Probe& probe, bool plain) {
  if (probe.label) return plain ? ascii : words;
  if (probe.field.width == 1) return binary;
  return probe.decimal ? decimal : hexadecimal;
}

std::string row_text(const Row& row, bool plain) {
  const Probe& probe = *row.probe;
  // The range of a vector that holds text would only be noise.
  std::string alias =
      text::printable(row.alias.empty() && plain && probe.label ? probe.name : row.alias, 40);
  std::erase_if(alias, [](char c) { return c == '{' || c == '}'; });  // They would end it.
  return cat(format_of(probe, plain), '\n',
             row.colour == Colour::usual ? "" : cat("[color] ", static_cast<int>(row.colour), '\n'),
             alias.empty() ? "" : cat("+{", alias, "} "), top_scope, '.', probe.scope,
             probe.scope.empty() ? "" : ".", probe.name, bit_range(probe, plain), '\n');
}

std::string view_text(const View& view) {
  constexpr std::size_t named_markers = 26;
  // At zoom z, 200 pixels hold 2^-z time units, rounded down to a whole number.
  constexpr double pixels = 1170, pixels_per_frame = 200;
  const double zoom = -std::log2(
      0.01 + std::ceil(static_cast<double>(view.last - view.first) * pixels_per_frame / pixels));
  std::string out = cat("[timestart] ", view.first, "\n[size] 1600 1000\n*", std::to_string(zoom),
                        ' ', view.cursor);
  std::string names;
  for (std::size_t index = 0; index < named_markers; ++index) {
    const bool is_set = index < view.markers.size();
    out += is_set ? cat(' ', view.markers[index].cycle) : " -1";
    if (is_set) {
      names += cat("[markername] ", static_cast<char>('A' + index),
                   text::printable(view.markers[index].name, 90), '\n');
    }
  }
  return cat(out, '\n', names, "[sst_expanded] 0\n[sst_width] 1\n[signals_width] 360\n");
}

}  // namespace

std::string bit_range(const Probe& probe, bool plain) {
  const std::size_t width = !probe.label ? probe.field.width : plain ? 8 * plain_text_length : 1;
  return width == 1 ? "" : cat('[', width - 1, ":0]");
}

std::filesystem::path save_file_for(const std::filesystem::path& vcd) {
  if (vcd.extension() == ".gtkw") return vcd.string() + ".gtkw";
  return std::filesystem::path(vcd).replace_extension(".gtkw");
}

std::string save_file_text(const std::filesystem::path& vcd, bool plain,
                           const std::vector<RowGroup>& groups, const View& view) {
  const auto quoted = [](const std::filesystem::path& path) {
    return cat('"', text::printable(std::filesystem::absolute(path).string(), 4096), '"');
  };
  std::string out = cat("[dumpfile] ", quoted(vcd), "\n[savefile] ", quoted(save_file_for(vcd)),
                        '\n', view_text(view));
  for (const RowGroup& group : groups) {
    if (!group.rows.empty()) out += cat(heading, "\n-", group.title, '\n');
    for (const Row& row : group.rows) out += row_text(row, plain);
  }
  return out;
}

}  // namespace pmusim::model
