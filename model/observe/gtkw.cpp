#include "model/observe/gtkw.hpp"

#include <algorithm>
#include <cmath>

#include "model/arch/text.hpp"

namespace pmusim::model {
namespace {

using text::cat;

/// GTKWave's flags for a trace.
constexpr std::string_view hexadecimal = "@22", decimal = "@24", binary = "@28", words = "@20",
                           group_start = "@800200", group_end = "@1000200";

std::string_view format_of(const Probe& probe) {
  if (probe.label) return words;
  if (probe.field.width == 1) return binary;
  return probe.decimal ? decimal : hexadecimal;
}

}  // namespace

std::string bit_range(const Probe& probe) {
  return probe.label || probe.field.width == 1 ? "" : cat('[', probe.field.width - 1, ":0]");
}

std::filesystem::path save_file_for(const std::filesystem::path& vcd) {
  if (vcd.extension() == ".gtkw") return vcd.string() + ".gtkw";
  return std::filesystem::path(vcd).replace_extension(".gtkw");
}

std::string save_file_text(const std::filesystem::path& vcd, const Probes& probes,
                           std::optional<Cycle> first_pmi, Cycle end) {
  constexpr Cycle before_pmi = 60, around_pmi = 400;
  const Cycle start = first_pmi ? *first_pmi - std::min(*first_pmi, before_pmi) : 0;
  const Cycle shown = std::max<Cycle>(first_pmi ? std::min(around_pmi, end - start) : end, 16);
  // At zoom z, GTKWave fits 2^-z time units into about a sixth of this window.
  const double zoom = -std::log2(static_cast<double>(shown) / 6);

  const auto quoted = [](const std::filesystem::path& path) {
    return cat('"', text::printable(std::filesystem::absolute(path).string(), 4096), '"');
  };
  std::string out = cat("[dumpfile] ", quoted(vcd), "\n[savefile] ", quoted(save_file_for(vcd)),
                        "\n[timestart] ", start, "\n[size] 1600 1100\n*", std::to_string(zoom), ' ',
                        first_pmi ? std::to_string(*first_pmi) : "-1");
  for (int marker = 0; marker < 26; ++marker) out += " -1";
  out += "\n[sst_expanded] 0\n[signals_width] 330\n";

  std::vector<std::string_view> groups;
  for (const Probe& probe : probes) {
    const bool is_new = std::find(groups.begin(), groups.end(), probe.group) == groups.end();
    if (is_new && !probe.group.empty()) groups.push_back(probe.group);
  }
  std::stable_partition(groups.begin(), groups.end(), [](auto group) { return group != "totals"; });
  for (const std::string_view group : groups) {
    out += cat(group_start, "\n-", group, '\n');
    for (const Probe& probe : probes) {
      if (probe.group != group) continue;
      out += cat(format_of(probe), '\n', top_scope, '.', probe.scope,
                 probe.scope.empty() ? "" : ".", probe.name, bit_range(probe), '\n');
    }
    out += cat(group_end, "\n-", group, '\n');
  }
  return out;
}

}  // namespace pmusim::model
