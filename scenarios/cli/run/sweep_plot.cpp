// A sweep's map as SVG.
#include <algorithm>

#include "model/arch/text.hpp"
#include "scenarios/cli/run/sweep_map.hpp"
#include "scenarios/runner/report/xml_text.hpp"

namespace pmusim::cli {
namespace {

using text::cat;

class Plot {
 public:
  explicit Plot(const SweepMap& map)
      : map_(map),
        rows_(map.rows()),
        columns_(map.columns()),
        left_(2 * pad + std::max(label_width(rows_), rows_.axis.key.size() * letter)),
        width_(columns_.axis.is_range()
                   ? 720
                   : columns_.cells() * std::max<Pixels>(label_width(columns_) + pad, 60)),
        height_(rows_.axis.is_range() ? std::min<Pixels>(rows_.cells() * 36, 360)
                                      : rows_.cells() * 28) {}

  std::string svg(const std::string& title, const std::string& subtitle) {
    const Pixels whole_width =
        std::max({left_ + std::max<Pixels>(width_, 400) + pad + label_width(columns_) / 2,
                  2 * pad + title.size() * (letter + 2), 2 * pad + subtitle.size() * letter});
    const Pixels whole_height = top + height_ + 90;
    out_ = cat(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", whole_width, R"(" height=")",
               whole_height, R"(" viewBox="0 0 )", whole_width, ' ', whole_height,
               R"(" font-family="sans-serif" font-size="13">)", "\n<title>",
               runner::xml_text(title), "</title>\n");
    box(0, 0, whole_width, whole_height, "#ffffff");
    words(pad, 26, title, R"(font-size="16" font-weight="bold")");
    words(pad, 46, subtitle, R"(fill="#555555")");
    for (std::uint64_t row = 0; row < rows_.cells(); ++row) draw_row(row);
    draw_axes();
    draw_legend();
    return out_ + "</svg>\n";
  }

 private:
  using Pixels = std::uint64_t;
  using Side = SweepMap::Side;
  static constexpr Pixels pad = 16, letter = 8, top = 84, tick = 5;
  /// They differ in lightness too, for print and for eyes that confuse red and green.
  static constexpr std::array<std::string_view, 4> colours{"#f7f7f7", "#d3e2ee", "#f0a35e",
                                                           "#b2182b"};

  static Pixels label_width(const Side& side) {
    std::size_t longest = side.axis.text(side.axis.count - 1).size();
    for (const std::string& value : side.axis.listed) longest = std::max(longest, value.size());
    return longest * letter;
  }

  /// Every position of a list; in a range, round ones that leave `room` for each label.
  static std::vector<std::uint64_t> ticks(const Axis& axis, Pixels length, Pixels room) {
    std::uint64_t stride = 1;
    for (unsigned turn = 0; axis.is_range() && stride * length < room * axis.count; ++turn)
      stride = turn % 3 == 1 ? stride / 2 * 5 : stride * 2;
    const bool can_be_round = axis.is_range() && axis.first % axis.step == 0;
    std::vector<std::uint64_t> found;
    for (std::uint64_t at = can_be_round ? (stride - axis.first / axis.step % stride) % stride : 0;
         at < axis.count; at += stride)
      found.push_back(at);
    return found;
  }

  Pixels x_of(std::uint64_t position) const {
    return left_ + position * width_ / columns_.axis.count;
  }
  Pixels y_of(std::uint64_t position) const { return top + position * height_ / rows_.axis.count; }

  void box(Pixels x, Pixels y, Pixels width, Pixels height, std::string_view colour,
           const std::string& tip = "") {
    out_ += cat(R"(<rect x=")", x, R"(" y=")", y, R"(" width=")", width, R"(" height=")", height,
                R"(" fill=")", colour, '"',
                tip.empty() ? "/>\n" : cat("><title>", runner::xml_text(tip), "</title></rect>\n"));
  }

  void words(Pixels x, Pixels y, std::string_view content, std::string_view style) {
    out_ += cat(R"(<text x=")", x, R"(" y=")", y, "\" ", style, '>', runner::xml_text(content),
                "</text>\n");
  }

  /// One box for each stretch of a shade.
  void draw_row(std::uint64_t row) {
    const std::uint64_t high = rows_.first_in(row), low = rows_.last_in(row);
    const std::string row_values =
        rows_.axis.key.empty() ? "" : cat(rows_.axis.key, '=', rows_.axis.text(high, low), ' ');
    for (std::uint64_t from = 0, to = 0; from < columns_.cells(); from = ++to) {
      const SweepMap::Shade shade = map_.shade(row, from);
      while (to + 1 < columns_.cells() && map_.shade(row, to + 1) == shade) ++to;
      const std::uint64_t first = columns_.first_in(from), last = columns_.last_in(to);
      const auto index = static_cast<std::size_t>(shade);
      // A last cell may hold so few values that it would have no size.
      box(x_of(first), y_of(high), std::max<Pixels>(x_of(last + 1) - x_of(first), 2),
          std::max<Pixels>(y_of(low + 1) - y_of(high), 2), colours[index],
          cat(row_values, columns_.axis.key, '=', columns_.axis.text(first, last), ": ",
              SweepMap::shade_names[index]));
    }
  }

  void draw_axes() {
    constexpr std::string_view ink = "#555555", gap = "#ffffff";
    const Pixels bottom = top + height_;
    for (const std::uint64_t at : ticks(columns_.axis, width_, label_width(columns_) + 2 * pad)) {
      const Pixels x = (x_of(at) + x_of(at + 1)) / 2;
      if (!columns_.axis.is_range() && at > 0) box(x_of(at), top, 1, height_, gap);
      box(x, bottom, 1, tick, ink);
      words(x, bottom + 20, columns_.axis.text(at), R"(text-anchor="middle")");
    }
    words(left_ + width_ / 2, bottom + 42, columns_.axis.key,
          R"(text-anchor="middle" font-weight="bold")");
    if (rows_.axis.key.empty()) return;
    for (const std::uint64_t at : ticks(rows_.axis, height_, 28)) {
      const Pixels y = (y_of(at) + y_of(at + 1)) / 2;
      if (!rows_.axis.is_range() && at > 0) box(left_, y_of(at), width_, 1, gap);
      box(left_ - tick, y, tick, 1, ink);
      words(left_ - 2 * tick, y + 5, rows_.axis.text(at), R"(text-anchor="end")");
    }
    words(left_ - 2 * tick, top - 12, rows_.axis.key, R"(text-anchor="end" font-weight="bold")");
  }

  void draw_legend() {
    Pixels x = left_;
    const Pixels y = top + height_ + 60;
    for (const SweepMap::Shade shade : map_.shades_used()) {
      const auto index = static_cast<std::size_t>(shade);
      box(x, y, 14, 14, colours[index]);
      words(x + 20, y + 12, SweepMap::shade_names[index], "");
      x += 40 + SweepMap::shade_names[index].size() * letter;
    }
  }

  const SweepMap& map_;
  const Side& rows_;
  const Side& columns_;
  Pixels left_;
  Pixels width_;
  Pixels height_;
  std::string out_;
};

}  // namespace

std::string map_svg(const SweepMap& map, const std::string& title, const std::string& subtitle) {
  return Plot(map).svg(title, subtitle);
}

}  // namespace pmusim::cli
