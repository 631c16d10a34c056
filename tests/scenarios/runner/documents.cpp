// Keeps the JSON Schema and the manual's tables in step with the code.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "model/arch/names.hpp"
#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "scenarios/runner/compile/grammar.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using nlohmann::json;
using text::cat;
using Words = std::set<std::string>;
namespace grammar = runner::grammar;

json schema() { return json::parse(read_file(in_tree("scenarios/scenario.schema.json"))); }

template <class List>
Words words(const List& list) {
  Words all;
  for (const std::string_view word : list) all.emplace(word);
  return all;
}

Words described_keys(const json& object) {
  Words keys;
  for (const auto& item : object.at("properties").items()) {
    if (item.key() != "comment" && item.value().contains("description")) keys.insert(item.key());
  }
  return keys;
}

TEST(Schema, DescribesExactlyTheParsersKeys) {
  const json parts = schema()["definitions"];
  EXPECT_EQ(described_keys(schema()), words(grammar::scenario_keys));
  EXPECT_EQ(described_keys(parts["timing"]), words(grammar::timing_keys));
  EXPECT_EQ(described_keys(parts["offcore"]), words(grammar::offcore_keys));
  EXPECT_EQ(described_keys(parts["load"]), words(grammar::load_keys));
  for (const auto& keys : grammar::step_keys())
    EXPECT_EQ(described_keys(parts.at(cat("step_", keys.front()))), words(keys));
  EXPECT_EQ(parts["steps"]["items"]["anyOf"].size(), grammar::step_keys().size() + 1);
  Words switches;
  for (const driver::SwitchInfo& info : driver::switch_table()) switches.emplace(info.name);
  EXPECT_EQ(described_keys(parts["driver"]), switches);
}

TEST(Schema, OffersExactlyTheParsersWords) {
  const auto offered = [](const char* pointer) {
    return schema().at(json::json_pointer(pointer)).at("enum").get<Words>();
  };
  EXPECT_EQ(offered("/properties/cpu/anyOf/0"), words(model::cpu_names()));
  EXPECT_EQ(offered("/definitions/step_branch/properties/branch"), words(arch::branch_kind_names));
  EXPECT_EQ(offered("/definitions/step_open/properties/error"), words(driver::errno_names));
  EXPECT_EQ(offered("/definitions/step_open/properties/branches/anyOf/0"),
            words(driver::branch_word_names));
}

TEST(Schema, AcceptsTheLibraryAndRejectsAMisspeltKey) {
  const Workshop shop;
  shop.write("schema", schema().dump());
  std::string instances;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(in_tree("scenarios/library"))) {
    if (entry.path().extension() != ".json" || entry.path().stem().extension() == ".cpu") continue;
    const std::string name =
        cat(entry.path().parent_path().filename().string(), '-', entry.path().filename().string());
    shop.write(name, json::parse(read_file(entry.path()), nullptr, true, true).dump());
    instances += " -i " + name;
  }
  shop.write("wrong", R"({"cpu": "atom", "steps": [{"run": 1, "signls": {}}]})");
  const std::string validate = "/usr/bin/python3 -W ignore -m jsonschema schema";
  const auto library = shop.shell(validate + instances);
  EXPECT_EQ(library.status, 0) << library.err;
  EXPECT_EQ(shop.shell(validate + " -i wrong").status, 1);
}

/// A part of a page, from one heading to the next.
struct Section {
  std::vector<std::string> rows;
  std::string prose;
};

std::vector<Section> sections_of(const std::string& page) {
  std::vector<Section> sections(1);
  std::istringstream lines(read_file(in_tree(page)));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("## ")) sections.emplace_back();
    if (line.starts_with("| ")) {
      sections.back().rows.push_back(line);
    } else {
      sections.back().prose += line + ' ';
    }
  }
  return sections;
}

bool mentions(std::string_view words, std::string_view key) {
  return words.find(cat('`', key, '`')) != std::string_view::npos ||
         words.find(cat('"', key, "\":")) != std::string_view::npos;
}

std::string first_cell(const std::string& row) { return row.substr(0, row.find(" | ")); }

TEST(Manual, HasARowForEachSettingOfAScenario) {
  std::string cells;
  for (const Section& section : sections_of("docs/scenarios.md")) {
    if (!section.prose.starts_with("## Settings")) continue;
    for (const std::string& row : section.rows) cells += first_cell(row);
  }
  for (const std::string_view key : grammar::scenario_keys)
    EXPECT_TRUE(mentions(cells, key)) << key;
}

TEST(Manual, GivesEachStepsOptionsInItsRowOrBesideItsTable) {
  const std::vector<Section> sections = sections_of("docs/scenarios.md");
  for (const auto& keys : grammar::step_keys()) {
    const std::string start = cat("`{\"", keys.front(), "\":");
    std::string account;
    for (const Section& section : sections) {
      if (section.prose.find(start) != std::string::npos) account += section.prose;
      for (const std::string& row : section.rows) {
        if (first_cell(row).find(start) != std::string::npos) account += row + section.prose;
      }
    }
    for (const std::string_view key : keys)
      EXPECT_TRUE(mentions(account, key)) << keys.front() << " has " << key;
  }
}

/// A row of the table of CPUs, from what the hardware and the driver really answer.
std::string cpu_row(std::string_view name) {
  namespace x86 = arch::x86;
  model::System system(model::describe_cpu({std::string(name)}));
  const model::PmuDescription& cpu = system.cpu();
  const auto count_registers = [&](std::string_view part) {
    return std::count_if(cpu.registers.begin(), cpu.registers.end(), [&](const auto& info) {
      return info.name.find(part) != std::string::npos;
    });
  };
  const auto opens = [&](std::string_view options) {
    return play(cat(R"({"cpu": ")", name, R"(", "steps": [{"open": "e", "period": 1000, )", options,
                    "}]}"))
        .result.failures.empty();
  };
  const auto or_dash = [](bool has, const std::string& value) { return has ? value : "-"; };
  const auto fixed = count_registers("FIXED_CTR") - count_registers("FIXED_CTR_CTRL");
  const auto general = [&](bool smt) {
    return std::ssize(model::describe_cpu({std::string(name), smt})->counters) - fixed;
  };
  const auto capabilities = system.hardware().peek(x86::msr::capabilities);
  const auto leaf = system.core().cpuid(x86::Cpuid::perfmon).value_or(CpuidResult{});
  const auto width = cpu.identity.architecture == arch::Architecture::x86
                         ? std::bit_width(system.hardware().counters()[0]->room())
                         : 32;
  std::vector<std::string> stalls;
  for (const char* end : {"front", "back"}) {
    if (opens(cat(R"("event": "stalled-cycles-)", end, "end\""))) stalls.emplace_back(end);
  }
  const bool is_x86 = cpu.identity.architecture == arch::Architecture::x86;
  const auto lbr_format = x86::Capabilities::lbr_format.of(capabilities.value_or(0));
  const std::string lbr = !capabilities ? "LbrExtV2"
                          : lbr_format == x86::LbrFormat::architectural
                              ? "architectural"
                              : cat("format ", lbr_format);
  const std::vector<std::string> cells{
      cat('`', name, '`'),
      or_dash(is_x86, cat(cpu.identity.family, ", ", cpu.identity.model)),
      or_dash(capabilities.has_value(), cat(x86::Cpuid::version.of(leaf.eax))),
      cat(general(true), general(false) != general(true) ? cat(" (", general(false), ')') : "",
          fixed > 0 ? cat(" + ", fixed) : ""),
      cat(width),
      or_dash(count_registers("_TO_IP") > 0, cat(count_registers("_TO_IP"), ", ", lbr)),
      or_dash(count_registers("LBR_SELECT") + count_registers("LBR_CTL") > 0,
              opens(R"("event": "cycles", "branches": "call_stack")") ? "call stack" : "yes"),
      or_dash(opens(R"("event": "cycles:pp")"),
              cat("format ", x86::Capabilities::pebs_format.of(capabilities.value_or(0)))),
      or_dash(cpu.offcore.has_value(), cat(count_registers("OFFCORE"))),
      or_dash(!stalls.empty(), text::listed(stalls, ", "))};
  std::string row = "|";
  for (const std::string& cell : cells) row += cat(' ', cell, " |");
  return row;
}

TEST(Manual, TableOfCpusIsTrue) {
  const std::string page = read_file(in_tree("docs/cpus.md"));
  for (const std::string_view name : model::cpu_names())
    EXPECT_NE(page.find(cpu_row(name)), std::string::npos) << cpu_row(name);
}

}  // namespace
}  // namespace pmusim::test
