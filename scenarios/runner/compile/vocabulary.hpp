// The names that a scenario's CPU gives meaning to: registers, events and signals.
#pragma once

#include <map>
#include <memory>

#include "scenarios/runner/compile/reader.hpp"

namespace pmusim::runner {

/// What a key of `signals` drives. The offcore and load-latency events have no wire of their own,
/// so naming one stands for a request or a load that it counts.
using Driven = std::variant<Signal, OffcoreRequest, Load>;

class Vocabulary {
 public:
  /// Numbers the scenario's signals as it meets them.
  Vocabulary(Reader& reader, Scenario& scenario);

  /// A name, or a number that the CPU may lack.
  Number register_number(const Node& node);
  /// The register that a node's key names or numbers.
  const model::RegisterInfo& register_at_key(const Node& node);
  driver::EventSpec event(const Node& node) const;
  /// What a node's key names.
  Driven signal_at_key(const Node& node);
  /// A step gives this signal itself, so nowhere in the scenario does it follow from other work.
  void give(Signal signal);
  void give_event(std::uint64_t code);
  /// Whether that key has a :u or a :k that leaves a mode out.
  bool names_one_mode(const Node& node);

 private:
  Driven look_up_signal(const Node& node);
  [[noreturn]] void fail_register(const Node& node, std::string_view name) const;

  Reader& reader_;
  Scenario& scenario_;
  const model::PmuDescription& cpu_;
  std::unique_ptr<driver::Catalog> catalog_;
  std::map<std::string_view, Driven> known_signals_;
  std::set<std::string> listed_signals_;  ///< In lower case.
};

}  // namespace pmusim::runner
