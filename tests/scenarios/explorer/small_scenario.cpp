#include "small_scenario.hpp"

#include "model/arch/text.hpp"
#include "tests/support/workshop.hpp"

namespace pmusim::test {
namespace {

using text::cat;

std::string write(std::string_view name, const std::string& value) {
  return cat(R"({"write": ")", name, R"(", "value": ")", value, "\"},");
}

/// What differs between the families, as lists of steps that each end in a comma.
struct Software {
  std::string cpu;
  std::string start{}, stop{}, restart{}, handler{};
  std::string counter{};  ///< Empty for the driver.
};

class Writer {
 public:
  explicit Writer(std::uint64_t seed) : dice_(seed) {}

  std::string scenario() {
    const std::uint64_t family = dice_.between(0, 4);
    const Software software = family <= 1   ? intel()
                              : family == 2 ? amd()
                              : family == 3 ? power4()
                                            : driver();
    std::string steps = R"({"set": "seen", "value": 0},)" + software.start + work();
    for (std::uint64_t left = dice_.between(2, 4); left > 0; --left) steps += step(software);
    steps += cat(R"({"run": )", dice_.between(0, 8), "},") + check(software);
    std::string out = cat(R"({"cpu": ")", software.cpu, R"(", "params": {"work": 0, "gap": 0}, )");
    out += R"("timing": {"pmi_latency": )" + between(0, 4);
    for (const char* cost :
         {"register_read", "register_write", "interrupt_entry", "interrupt_return"})
      out += cat(", \"", cost, "\": ", between(0, 3));
    out += "}, ";
    if (software.counter.empty() && dice_.one_in(2))
      out += R"("driver": {"tick_cycles": )" + between(50, 90) + "}, ";
    if (!software.counter.empty())
      out += R"("on_pmi": [)" + software.handler + R"({"comment": ""}], )";
    return cat(out, R"("steps": [)", steps, "]}");
  }

 private:
  std::string between(std::uint64_t least, std::uint64_t most) {
    return cat(dice_.between(least, most));
  }
  std::string period() {
    const std::string least = between(8, 20);
    return cat('(', least, dice_.pick({"", "", " + gap", " + 2 * gap", " + gap % 3"}), ')');
  }
  std::string reload() { return dice_.pick({"25", "40", "1000", "(30 + seen % 2)"}); }
  /// Cycles or instructions, in one ring or both, perhaps counting edges.
  std::string select(std::uint64_t cycles) {
    const std::uint64_t event = dice_.pick<std::uint64_t>({cycles, cycles, 0xc0});
    return cat(event |
               dice_.pick<std::uint64_t>({0x510000, 0x510000, 0x530000, 0x530000, 0x1550000}));
  }
  std::string lvtpc() { return write("LVTPC", dice_.one_in(3) ? "0xf0" : "0x400"); }

  Software intel() {
    Software out{.cpu = dice_.pick({"core2", "nehalem", "haswell", "skylake"}),
                 .counter = "IA32_PMC0"};
    const std::string unmask = lvtpc();
    out.start = unmask + write("IA32_PMC0", "-" + period());
    out.start += write("IA32_PERFEVTSEL0", select(0x3c));
    if (dice_.one_in(2)) {
      out.start += write("IA32_PMC1", "-" + period());
      out.start += write("IA32_PERFEVTSEL1", select(0x3c));
    }
    out.stop = write("IA32_PERF_GLOBAL_CTRL", "0");
    out.restart = write("IA32_PERF_GLOBAL_CTRL", "3");
    const bool early = dice_.one_in(2);
    out.handler = cat(early ? unmask : "", R"({"read": "IA32_PMC0", "as": "seen"},)",
                      write("IA32_PMC0", "-" + reload()), write("IA32_PERF_GLOBAL_OVF_CTRL", "3"),
                      early ? "" : unmask);
    return out;
  }

  Software amd() {
    Software out{.cpu = dice_.pick({"amd-fam10h", "amd-fam15h"}), .counter = "PERF_CTR0"};
    out.restart = write("PERF_CTL0", select(0x76));
    out.stop = write("PERF_CTL0", "0");
    out.start = lvtpc();
    out.start += write("PERF_CTR0", "-" + period()) + out.restart;
    out.start += write("PERF_CTR1", "-" + period());
    out.start += write("PERF_CTL1", select(0x76));
    out.handler =
        cat(R"-({"read": "PERF_CTR0", "as": "seen"}, {"if": "!(seen >> 47)", "steps": [)-",
            write("PERF_CTR0", "-" + reload()), R"({"claim": true}]},)");
    return out;
  }

  Software power4() {
    Software out{.cpu = "power4", .counter = "PMC1"};
    out.restart = write("MMCR0", "0x46008900");
    out.stop = write("MMCR0", "0x80000000");
    out.start = write("PMC1", "0x80000000 - " + period()) + out.restart;
    out.handler = cat(R"({"read": "PMC1", "as": "seen"},)",
                      write("PMC1", "0x80000000 - " + reload()), out.restart);
    return out;
  }

  Software driver() {
    Software out{dice_.pick({"haswell", "amd-fam15h", "power4"})};
    out.restart = R"({"enable": "c"},)";
    out.stop = R"({"disable": "c"},)";
    out.start = cat(R"({"open": "c", "event": "instructions:u", "period": ")", period(), " + 8\"},",
                    out.restart);
    return out;
  }

  std::string work() {
    const std::string length =
        dice_.pick({"work", "work", "work", "work % 7", "30 - work", "work / 2", "work * 2",
                    "work & 21", "work == 11 ? 2 : 9"});
    const std::string signals = dice_.pick({"1", "1", "1", "2", "3", "gap % 3"});
    const std::string run =
        cat(R"({"run": ")", length, R"(", "signals": {"instructions": ")", signals, "\"}}");
    if (!dice_.one_in(6)) return run + ',';
    return R"({"repeat": "work / 3", "steps": [{"run": 2}, {"run": 1, "mode": "kernel"}]},)";
  }

  std::string step(const Software& software) {
    switch (dice_.between(0, 10)) {
      case 0:
      case 1:
        return software.stop;
      case 2:
        return software.stop + software.restart;
      case 3:
        return R"({"run": "gap", "mode": "kernel"},)";
      case 4:
        return R"({"interrupts": "off"}, {"run": "gap"}, {"interrupts": "on"},)";
      case 5:
        return R"({"halt": 9},)";
      case 6:
        return cat(R"({"inject": ")", dice_.pick({"pmi", "nmi"}), R"(", "after": "gap"},)");
      case 7:
        return cat(R"-({"if": "(seen & 7) == )-", between(0, 7), R"(", "steps": [{"run": 3}]},)");
      case 8:
        return R"({"run": "gap"},)";
      default:
        if (software.counter.empty()) return R"({"switch": "other"}, {"switch": "main"},)";
        return cat(R"({"read": ")", software.counter, R"(", "as": "seen"},)");
    }
  }

  std::string check(const Software& software) {
    const std::string n = between(1, 30);
    switch (dice_.between(0, 4)) {
      case 0:
        return R"({"expect": {"pmis": {"max": )" + between(1, 3) + "}}}";
      case 1:
        if (software.counter.empty())
          return cat(R"({"expect": {"events": {"c": {"count": {"max": "20 + )", n, "\"}}}}}");
        return cat(R"({"expect": {"registers": {")", software.counter, R"(": {"mask": )",
                   dice_.pick({"\"1 << 30\"", "4096", "64"}), R"(, "equals": 0}}}})");
      default:
        const std::string last_read =
            software.counter.empty()
                ? ""
                : cat(R"({"read": ")", software.counter, R"(", "as": "seen"},)");
        const std::string rare = dice_.pick(
            {"seen % 31 == ", "(-seen & 63) == ", "work * gap % 37 == ", "(seen ^ work) == "});
        return cat(last_read, R"({"set": "rare", "value": ")", rare, n,
                   R"("}, {"expect": {"reads": {"rare": 0}}})");
    }
  }

  Dice dice_;
};

}  // namespace

std::string small_scenario(std::uint64_t seed) { return Writer(seed).scenario(); }

}  // namespace pmusim::test
