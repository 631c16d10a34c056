// The names that commands may use, and expressions over them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/runner/run.hpp"

namespace pmusim::stepper {

struct Quantity {
  std::string name;
  /// Nothing while it has no value: a variable not yet set, an event not yet opened, a division
  /// by 0.
  std::function<std::optional<std::uint64_t>(const runner::Run&)> read;
  /// It can change in a cycle in which nothing else happens, as a counter does.
  bool drifts = true;
  const model::RegisterInfo* whole_register = nullptr;
};

/// Members throw BadCommand or BadNumber.
class Symbols {
 public:
  explicit Symbols(const runner::Scenario& scenario);

  const model::PmuDescription& cpu() const { return cpu_; }
  const std::vector<std::string>& events() const { return events_; }
  const std::vector<std::string>& routines() const { return routines_; }
  /// Of every quantity.
  std::vector<std::string_view> names() const;

  /// A name, or a C expression over names.
  Quantity quantity(std::string_view written) const;
  /// A counter's place in `PmuDescription::counters`, from its name or its register's.
  unsigned counter(std::string_view written) const;
  const std::string& event(std::string_view written) const;

 private:
  void add_registers();
  void add_events(const runner::Steps& steps);
  void add_state(std::string name, std::vector<std::string> path);
  const Quantity* find(std::string_view name) const;

  const model::PmuDescription& cpu_;
  std::vector<Quantity> quantities_;
  std::vector<std::string> events_;
  std::vector<std::string> routines_;
};

/// A number, or an expression that has no names.
std::uint64_t constant(std::string_view written);

/// The part of the state at a path such as "events.cyc.samples[0]"; absent if there is none.
runner::StateNode state_at(const runner::Run& run, std::string_view path);

}  // namespace pmusim::stepper
