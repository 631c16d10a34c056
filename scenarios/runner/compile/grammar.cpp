#include "scenarios/runner/compile/grammar.hpp"

namespace pmusim::runner::grammar {

std::span<const std::vector<std::string_view>> step_keys() {
  // `open` comes before `period`, which is also one of its options.
  static const std::vector<std::vector<std::string_view>> table{
      {"run", "signals", "mode", "ip", "length", "offcore", "loads", "data_address", "marked"},
      {"branch", "to", "from", "taken", "mispredicted", "mode", "to_mode", "length", "signals",
       "marked"},
      {"halt", "mode"},
      {"trace"},
      {"repeat", "steps"},
      {"do"},
      {"if", "steps", "else"},
      {"expect"},
      {"write", "value", "fault"},
      {"read", "as", "fault"},
      {"rdpmc", "as", "fault"},
      {"cpuid", "as", "fault"},
      {"load", "as"},
      {"store", "value"},
      {"set", "value"},
      {"claim"},
      {"open", "event", "period", "group", "task", "branches", "keep_samples", "error"},
      {"enable", "error"},
      {"disable", "error"},
      {"close", "error"},
      {"reset", "error"},
      {"period", "value", "error"},
      {"switch"},
      {"tick"}};
  return table;
}

}  // namespace pmusim::runner::grammar
