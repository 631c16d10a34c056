// The monitors against handlers of several styles, judged by whether samples go on arriving.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "model/arch/text.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using nlohmann::json;
using text::cat;

enum class Style : std::uint8_t { status_bits, top_bit };
enum class Slip : std::uint8_t { none, no_unmask, no_thaw, no_reload, blind_restore };

constexpr unsigned counters = 2;

json write(const std::string& name, const json& value) {
  return {{"write", name}, {"value", value}};
}
json read(const std::string& name, const std::string& as) { return {{"read", name}, {"as", as}}; }
json set(const std::string& name, const json& value) { return {{"set", name}, {"value", value}}; }
json when(const std::string& condition, const std::vector<json>& steps) {
  return {{"if", condition}, {"steps", steps}};
}

/// Two counters that sample user cycles. From the 12th PMI on, the driver may make a slip.
class Sampler {
 public:
  Sampler(std::string cpu, std::uint64_t seed) : cpu_(std::move(cpu)), dice_(seed) {
    if (is_intel() && dice_.one_in(2)) style_ = Style::status_bits;
    freezes_ = is_intel() && dice_.one_in(2);
    slip_ = dice_.pick({Slip::none, Slip::none, Slip::no_unmask, Slip::no_thaw, Slip::no_reload,
                        Slip::blind_restore});
    for (std::uint64_t& period : periods_) period = dice_.between(1000, 1060);
  }

  bool acknowledges() const {
    return (!is_intel() && cpu_ != "amd-zen4") || style_ == Style::status_bits;
  }

  std::string scenario() {
    const json timing{{"pmi_latency", dice_.between(0, 300)},
                      {"register_read", dice_.between(0, 20)},
                      {"register_write", dice_.between(0, 40)}};
    return json{{"cpu", cpu_}, {"timing", timing}, {"on_pmi", handler()}, {"steps", steps()}}
        .dump();
  }

 private:
  bool is_power() const { return cpu_.starts_with("power"); }
  bool is_amd() const { return cpu_.starts_with("amd"); }
  bool is_intel() const { return !is_power() && !is_amd(); }
  bool has_ctr_frz() const { return cpu_ != "core2" && cpu_ != "haswell"; }
  std::string counter(unsigned n) const {
    return is_power() ? cat("PMC", n + 1) : cat(is_amd() ? "PERF_CTR" : "IA32_PMC", n);
  }
  std::string has_wrapped(const std::string& value) const {
    return is_power() ? cat('(', value, " >> 31)") : cat("!(", value, " >> 39)");
  }
  std::string preset(unsigned n) const {
    return cat(is_power() ? "0x80000000" : "0", " - ", periods_.at(n));
  }
  std::string unless(Slip slip) const { return slip_ == slip ? "taken < 12" : "1"; }
  /// FCS, PMXE, both conditions, and cycles on PMC1 and PMC2.
  static json run_power() { return write("MMCR0", "0x4400c70e"); }

  std::vector<json> handler() const {
    std::vector<json> all{set("taken", "taken + 1"), {{"claim", true}}};
    if (style_ == Style::status_bits) all.push_back(read("IA32_PERF_GLOBAL_STATUS", "status"));
    for (unsigned n = 0; n < counters; ++n) {
      if (style_ == Style::top_bit) all.push_back(read(counter(n), "value"));
      const std::string due =
          style_ == Style::top_bit ? has_wrapped("value") : cat("(status >> ", n, " & 1)");
      const std::string samples = cat("samples", n);
      all.push_back(when(cat(due, " && ", n == 0 ? unless(Slip::no_reload) : "1"),
                         {write(counter(n), preset(n)), set(samples, samples + " + 1")}));
    }
    if (style_ == Style::status_bits)
      all.push_back(write("IA32_PERF_GLOBAL_OVF_CTRL", "status & 3"));
    all.push_back(
        when(unless(Slip::no_unmask), {is_power() ? run_power() : write("LVTPC", "0x400")}));
    if (freezes_) {
      all.push_back(
          when(unless(Slip::no_thaw), {has_ctr_frz() ? write("IA32_PERF_GLOBAL_OVF_CTRL", "1 << 59")
                                                     : write("IA32_PERF_GLOBAL_CTRL", 3)}));
    }
    return all;
  }

  /// Saves counter 0 and restores it. A careful driver gives it a new period if it has wrapped.
  std::vector<json> context_switch() {
    std::vector<json> all{{{"run", dice_.between(1, 1000)}},
                          read(counter(0), "saved"),
                          {{"run", 400}, {"mode", "kernel"}}};
    if (slip_ != Slip::blind_restore)
      all.push_back(when(has_wrapped("saved"), {set("saved", preset(0))}));
    all.push_back(write(counter(0), "saved"));
    return all;
  }

  std::vector<json> steps() {
    std::vector<json> all{set("taken", 0), set("samples0", 0), set("samples1", 0)};
    for (unsigned n = 0; n < counters; ++n) all.push_back(write(counter(n), preset(n)));
    all.push_back(is_power() ? run_power() : write("LVTPC", "0x400"));
    if (cpu_ == "amd-zen4") all.push_back(write("PerfCntrGlobalCtl", 3));
    if (freezes_) all.push_back(write("IA32_DEBUGCTL", "0x1000"));
    for (unsigned n = 0; n < counters && !is_power(); ++n) {
      all.push_back(is_amd() ? write(cat("PERF_CTL", n), "0x510076")
                             : write(cat("IA32_PERFEVTSEL", n), "0x51003c"));
    }
    all.push_back({{"run", 30'000}});
    for (int turn = 0; turn < 6; ++turn) {
      for (json& step : context_switch()) all.push_back(std::move(step));
    }
    all.push_back({{"run", 10'000}});
    for (unsigned n = 0; n < counters; ++n) all.push_back(set(cat("before", n), cat("samples", n)));
    // The last stretch lets any PMI on its way arrive, and counts nothing.
    all.insert(all.end(), {{{"run", 10'000}}, {{"run", 1000}, {"mode", "kernel"}}});
    for (unsigned n = 0; n < counters; ++n) {
      all.push_back(set(cat("alive", n), cat("samples", n, " != before", n)));
      all.push_back(read(counter(n), "value"));
      all.push_back(set(cat("unserved", n), has_wrapped("value")));
    }
    return all;
  }

  std::string cpu_;
  Dice dice_;
  Style style_ = Style::top_bit;
  Slip slip_ = Slip::none;
  bool freezes_ = false;
  std::array<std::uint64_t, counters> periods_{};
};

class HandlerStyles : public testing::TestWithParam<const char*> {};

TEST_P(HandlerStyles, DrawAWarningExactlyWhereSamplingDies) {
  unsigned deaths = 0;
  unsigned survivals = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Sampler sampler(GetParam(), seed);
    const std::string text = sampler.scenario();
    const Played played = play(text);
    // A handler that sets PMXE over a negative counter is interrupted again at once.
    if (played.failures().find("storm") != std::string::npos) continue;
    ASSERT_EQ(played.failures(), "") << text;
    const json state = json::parse(played.state);
    const auto is = [&](const char* name) { return state["reads"][name] != "0x0"; };
    std::set<std::string> kinds;
    for (const json& warning : state["warnings"]) kinds.insert(warning["kind"].get<std::string>());
    // A status bit left set is a fault of its own, and says nothing of whether sampling goes on.
    if (!sampler.acknowledges()) kinds.erase("unacknowledged-overflow");

    if (!is("alive0") || !is("alive1")) {
      ++deaths;
      EXPECT_FALSE(kinds.empty()) << "seed " << seed << ": " << text;
    } else if (!is("unserved0") && !is("unserved1")) {
      ++survivals;
      EXPECT_TRUE(kinds.empty()) << "seed " << seed << ": " << state["warnings"] << '\n' << text;
    }
  }
  EXPECT_GE(deaths, 4U);
  EXPECT_GE(survivals, 10U);
}

INSTANTIATE_TEST_SUITE_P(Monitors, HandlerStyles,
                         testing::Values("core2", "haswell", "skylake", "icelake", "sapphirerapids",
                                         "amd-fam15h", "amd-zen4", "power4", "power4+"));

}  // namespace
}  // namespace pmusim::test
