#include "tests/support/random_scenario.hpp"

#include <nlohmann/json.hpp>

#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using nlohmann::json;
namespace msr = arch::x86::msr;

json random_work(Dice& dice, unsigned depth) {
  json steps = json::array();
  for (auto count = dice.between(1, 3); count > 0; --count) {
    json step;
    const auto kind = dice.between(0, 9);
    if (kind < 3 && depth < 2) {
      steps.push_back({{"repeat", dice.between(0, depth == 0 ? 70 : 12)},
                       {"steps", random_work(dice, depth + 1)}});
      continue;
    }
    if (kind == 3) {
      steps.push_back({{"halt", dice.between(0, 9)}});
      continue;
    }
    if (kind < 7) {
      step = {
          {"run", dice.between(0, 9)},
          {"signals", {{"instructions", dice.between(0, 3)}, {"llc_misses", dice.between(0, 2)}}}};
      if (dice.one_in(3)) step["ip"] = 0x400000 + 16 * dice.between(0, 7);
    } else {
      step = {{"branch", dice.pick({"cond", "jump", "ind_jump", "call", "call", "ind_call",
                                    "return", "return", "far"})},
              {"to", 0x400000 + 16 * dice.between(0, 7)},
              {"taken", !dice.one_in(4)},
              {"mispredicted", dice.one_in(4)}};
    }
    if (dice.one_in(4)) step["mode"] = "kernel";
    if (dice.one_in(3)) step["length"] = dice.between(1, 7);
    steps.push_back(step);
  }
  return steps;
}

void append(json& steps, const json& more) { steps.insert(steps.end(), more.begin(), more.end()); }

json random_settings(Dice& dice, std::string_view cpu) {
  json timing;
  for (const char* key :
       {"pmi_latency", "register_read", "register_write", "interrupt_entry", "interrupt_return"}) {
    timing[key] = dice.pick({0, 1, 2, 5, 13});
  }
  return {
      {"cpu", cpu}, {"timing", dice.one_in(5) ? json("ideal") : timing}, {"steps", json::array()}};
}

json writing(const json& name, std::uint64_t value) { return {{"write", name}, {"value", value}}; }

void program_intel(Dice& dice, const model::PmuDescription& cpu, json& steps, json& handler) {
  steps.push_back(writing(msr::fixed_control, dice.between(0, 0xfff) & 0xbbb));
  if (const auto* select = cpu.find_register(msr::lbr_select);
      select != nullptr && dice.one_in(2)) {
    steps.push_back(writing(
        msr::lbr_select, dice.pick<std::uint64_t>({0x3c5, 0x3c4, 1, 2, 0x24}) & select->settable));
  }
  if (dice.one_in(2)) {
    for (const auto& [offset, value] :
         {std::pair{0x20, 0x2000}, {0x28, 0x2000}, {0x30, 0x2400}, {0x38, 0x2100}, {0x40, -150}}) {
      steps.push_back({{"store", 0x1000 + offset}, {"value", value}});
    }
    append(steps, {writing(msr::ds_area, 0x1000), writing(msr::pebs_enable, 1)});
    for (const int offset : {0x08, 0x90, 0xb0})
      handler.push_back({{"load", 0x2000 + offset}, {"as", text::cat("word", offset)}});
    if (dice.one_in(2)) handler.push_back({{"store", 0x1028}, {"value", 0x2000}});
  }
  const json restart{
      writing(msr::debug_control, dice.pick<std::uint64_t>({0, 1, 0x801, 0x1801})),
      writing(msr::global_control, cpu.find_register(msr::global_control)->settable)};
  append(handler, {{{"read", msr::global_status}, {"as", "status"}},
                   {{"write", msr::status_reset}, {"value", "status"}}});
  append(handler, restart);
  append(steps, restart);
}

json random_open(Dice& dice, const model::PmuDescription& cpu, const std::string& name) {
  const bool intel = cpu.find_register(msr::global_status) != nullptr;
  const bool precise = intel && dice.one_in(3);
  const bool sampling = precise || !dice.one_in(3);
  const std::string event = precise ? dice.pick({"instructions:upp", "cycles:up", "cycles:upp"})
                                    : dice.pick({"cycles:u", "instructions", "branches:u",
                                                 "r8400c0:u", "cache-misses:u", "instructions:uD"});
  json step{{"open", name}, {"event", event}};
  if (sampling) step["period"] = dice.between(200, 900);
  if (dice.one_in(3)) step["task"] = dice.pick({"main", "other"});
  if (intel && !precise && dice.one_in(2)) {
    const auto* select = cpu.find_register(msr::lbr_select);
    const bool has_call_stack =
        select != nullptr && arch::x86::LbrSelect::call_stack.in(select->settable);
    step["branches"] =
        dice.pick({"any", "any_call", "cond", has_call_stack ? "call_stack" : "any_ret"});
  }
  return step;
}

}  // namespace

std::vector<std::string_view> x86_cpu_names() {
  std::vector<std::string_view> names = model::cpu_names();
  std::erase_if(names, [](std::string_view name) { return name.starts_with("power4"); });
  return names;
}

std::string random_bare_metal_scenario(std::string_view cpu_name, std::uint64_t seed) {
  Dice dice(seed);
  const auto cpu = model::describe_cpu({std::string(cpu_name)});
  const bool intel = cpu->find_register(msr::global_status) != nullptr;
  json scenario = random_settings(dice, cpu_name);
  json& steps = scenario["steps"];
  json handler = json::array();
  steps.push_back(writing("LVTPC", 0x400));
  for (unsigned n = 0; n < 2; ++n) {
    const std::uint64_t code = intel ? dice.pick<std::uint64_t>({0x3c, 0xc0, 0xc4, 0x412e})
                                     : dice.pick<std::uint64_t>({0x76, 0xc0, 0xc2});
    const std::uint64_t select =
        code | 0x400000 | dice.between(1, 3) << 16 | (dice.between(0, 0xff) & 0x84) << 16 |
        (dice.one_in(5) ? 0 : 0x100000) | dice.pick<std::uint64_t>({0, 0, 1, 2}) << 24;
    const json preset =
        writing(text::cat(intel ? "IA32_PMC" : "PERF_CTR", n), 0 - dice.between(150, 500));
    append(steps, {preset, writing(text::cat(intel ? "IA32_PERFEVTSEL" : "PERF_CTL", n), select)});
    handler.push_back(preset);
  }
  if (intel) program_intel(dice, *cpu, steps, handler);
  handler.push_back({{"repeat", dice.between(0, 4)},
                     {"steps", {{{"branch", "call"}, {"to", "0xffffffff81002000"}}}}});
  handler.push_back(writing("LVTPC", 0x400));
  scenario["on_pmi"] = handler;
  for (int part = 0; part < 8; ++part) append(steps, random_work(dice, 0));
  return scenario.dump();
}

std::string random_driver_scenario(std::string_view cpu_name, std::uint64_t seed) {
  Dice dice(seed);
  const auto cpu = model::describe_cpu({std::string(cpu_name)});
  json scenario = random_settings(dice, cpu_name);
  if (dice.one_in(3))
    scenario["driver"] = {{"tick_cycles", dice.between(500, 3000)},
                          {"samples_per_tick", dice.between(0, 2)}};
  json& steps = scenario["steps"];
  const auto events = dice.between(1, 6);
  for (std::uint64_t n = 0; n < events; ++n)
    append(steps, {random_open(dice, *cpu, text::cat('e', n)), {{"enable", text::cat('e', n)}}});
  for (int part = 0; part < 6; ++part) {
    append(steps, random_work(dice, 0));
    const std::string event = text::cat('e', dice.between(0, events - 1));
    steps.push_back(dice.pick<json>({{{"tick", 1}},
                                     {{"switch", dice.pick({"main", "other"})}},
                                     {{"disable", event}},
                                     {{"enable", event}},
                                     {{"reset", event}}}));
  }
  return scenario.dump();
}

}  // namespace pmusim::test
