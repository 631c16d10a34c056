// A POWER4 machine for tests, on bare metal.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "model/arch/power4.hpp"
#include "model/arch/text.hpp"
#include "model/core/system.hpp"

namespace pmusim::power4_test {

using namespace arch::power4;  // NOLINT(google-build-using-namespace)
using Codes = std::vector<std::uint64_t>;

struct Rate {
  std::uint64_t code;
  std::uint8_t value;
};

class Rig {
 public:
  explicit Rig(std::optional<Timing> timing = Timing{}, model::Engine engine = model::Engine::skip)
      : system(model::describe_cpu({"power4"}), {.timing = timing, .engine = engine}) {}

  model::Core& core() { return system.core(); }
  Signal signal(std::uint64_t code) { return system.signals().intern(code).value(); }
  std::uint64_t peek(RegisterNumber number) const { return system.hardware().peek(number).value(); }
  /// From 1, as IBM numbers them.
  std::uint64_t pmc(unsigned number) const { return peek(spr::pmc1 + number - 1); }
  void write(RegisterNumber number, std::uint64_t value) {
    system.firmware_port().write(number, value);
  }

  void program(const Mmcrs& mmcrs) {
    write(spr::mmcra, mmcrs.mmcra);
    write(spr::mmcr1, mmcrs.mmcr1);
    write(spr::mmcr0, mmcrs.mmcr0);
  }

  void run(Work work, const std::vector<Rate>& rates = {}) {
    std::vector<SignalLevel> levels;
    levels.reserve(rates.size());
    for (const auto& [code, value] : rates) levels.push_back({signal(code), value});
    work.signals = levels;
    core().execute(work);
  }

  model::System system;
};

inline std::string raw(std::uint64_t code) { return text::cat('r', text::hex_digits(code, 4)); }

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }
  std::uint8_t level(unsigned most) { return static_cast<std::uint8_t>(below(most + 1)); }
  template <class List>
  auto pick(const List& list) {
    return list[below(list.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace pmusim::power4_test
