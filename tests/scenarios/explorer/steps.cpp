// The steps that kernels and hypervisors need, and latencies for single PMIs.
#include <gmock/gmock.h>

#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using testing::HasSubstr;

TEST(KernelSteps, EachPmiCanHaveALatencyOfItsOwnAndInjectedOnesAreNotNumbered) {
  EXPECT_EQ(play(R"({"cpu": "haswell", "timing": "ideal", "pmi_latencies": {"2": 7},
    "on_pmi": [{"read": "IA32_PMC0", "as": "skid"}, {"write": "IA32_PMC0", "value": -100},
               {"write": "LVTPC", "value": "0x400"}],
    "steps": [{"inject": "pmi"}, {"write": "IA32_PERFEVTSEL0", "value": "0x51003c"},
              {"run": 100}, {"expect": {"pmis": 2, "reads": {"skid": 0}}},
              {"run": 107}, {"expect": {"pmis": 3, "reads": {"skid": 7}}}]})")
                .failures(),
            "");
  EXPECT_THAT(complaint(R"({"cpu": "atom", "pmi_latencies": {"0": 7}, "steps": []})"),
              HasSubstr("the first is 1"));
}

TEST(KernelSteps, InterruptsOffHoldsBackTheDriversTimer) {
  EXPECT_EQ(play(R"({"cpu": "core2", "timing": "ideal", "driver": {"tick_cycles": 100}, "steps": [
    {"open": "a", "event": "cache-misses"}, {"open": "b", "event": "cache-misses"},
    {"open": "c", "event": "cache-misses"}, {"enable": ["a", "b", "c"]},
    {"interrupts": "off"}, {"run": 250}, {"expect": {"events": {"c": {"counter": null}}}},
    {"interrupts": "on"}, {"expect": {"events": {"a": {"counter": null, "running_cycles": 250}}}}]})")
                .failures(),
            "");
}

TEST(KernelSteps, OurDriverLeavesAnotherDevicesNmiAlone) {
  EXPECT_EQ(play(R"({"cpu": "skylake", "steps": [
    {"open": "a", "event": "cycles:u", "period": 1000}, {"enable": "a"},
    {"routine": "idle", "steps": [{"inject": "nmi", "after": 10}, {"note": "soon"}, {"run": 500}]},
    {"expect": {"pmis": 1, "warnings": [], "events": {"a": {"count": 500, "sample_count": 0}}}}]})")
                .failures(),
            "");
}

TEST(KernelSteps, WorkThatDiffersInMoreThanItsLengthIsNotShared) {
  EXPECT_EQ(play(R"({"cpu": "atom", "steps": [
    {"run": 1, "signals": {"llc_misses": 1}}, {"run": 10, "signals": {"llc_misses": 1}},
    {"run": 100, "signals": {"llc_misses": 2}}, {"halt": 1000}, {"run": 10000},
    {"expect": {"signals": {"llc_misses": 211, "cycles": 10111}}}]})")
                .failures(),
            "");
}

}  // namespace
}  // namespace pmusim::test
