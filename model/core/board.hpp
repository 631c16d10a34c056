// The SystemC side of a machine: a PMU wired to the core's bus, its interrupt pin and a clock.
//
// The core and its software run on the caller's stack, and move the kernel on to the current cycle
// whenever they touch a wire. So an exception, a debugger or a sanitizer sees one ordinary stack.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "model/core/cpu_model.hpp"
#include "model/core/environment.hpp"
#include "model/core/hardware.hpp"
#include "model/core/simulation_context.hpp"

namespace pmusim::model {

using pmusim::Engine;

struct BoardWires;
/// Binds the wires itself, in the board's stead, and returns any module that it made to do so.
using Interposer = std::function<std::shared_ptr<void>(BoardWires&)>;

class Board {
 public:
  Board(const CpuModel& cpu, Environment& environment, Engine engine, const Interposer& interposer);
  ~Board();
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  Hardware& hardware() const { return *hardware_; }
  Engine engine() const { return engine_; }

  /// As `Hardware::advance`.
  Cycle advance(const Span& span, Cycle limit) {
    return engine_ == Engine::skip ? hardware_->advance(span, limit) : clock_through(span, limit);
  }

  /// These cross the TLM socket. A fault gives nothing, or false.
  std::optional<std::uint64_t> read(BusAddress address);
  bool write(RegisterNumber number, std::uint64_t value);
  std::optional<CpuidResult> cpuid(std::uint32_t leaf);

  /// Lets the PMU drive its interrupt line at the current cycle, and returns the level.
  bool sample_pmi();

 private:
  class Top;

  Cycle clock_through(const Span& span, Cycle limit);

  Engine engine_;
  SimulationContext context_;
  std::unique_ptr<Top> top_;
  Hardware* hardware_;
};

}  // namespace pmusim::model
