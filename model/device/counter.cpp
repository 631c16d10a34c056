#include "model/device/counter.hpp"

#include "model/arch/text.hpp"
#include "model/stimulus/loop_state.hpp"
#include "model/stimulus/signal_table.hpp"

namespace pmusim::model {
namespace {

std::string input_name(const CountRule& rule, const SignalTable& signals) {
  if (rule.weight != 1) return text::cat("slots (", rule.weight, " a cycle)");
  if (rule.cap != CountRule::uncapped) {
    return text::cat(signals.name(rule.signal), " (up to ", rule.cap, " a cycle)");
  }
  if (rule.addend == Signal::none) return signals.name(rule.signal);
  return text::cat(signals.name(rule.signal), " + ", signals.name(rule.addend));
}

std::string quantity(const CountRule& rule, const SignalTable& signals) {
  std::string input = input_name(rule, signals);
  if (rule.threshold == 0 && !rule.edge) return input;
  const std::string test = rule.threshold == 0
                               ? "above 0"
                               : text::cat(rule.invert ? "below " : "at least ", rule.threshold);
  return rule.edge ? text::cat("the times that ", input, " comes to be ", test)
                   : text::cat("cycles in which ", input, " is ", test);
}

}  // namespace

void Counter::expose(LoopState& state) {
  state.recurring(qualified_ && rule_.edge);
  state.growing(value_, room(), mask_);
}

std::string Counter::describe(const SignalTable& signals) const {
  const Gate user = gate(Mode::user);
  const Gate kernel = gate(Mode::kernel);
  const bool stopped = user != nullptr && kernel != nullptr;
  if (rule_.signal == Signal::none && rule_.addend == Signal::none) {
    return text::cat("counts nothing: ", stopped ? user : "no signal reaches it");
  }
  const std::string counted = quantity(rule_, signals);
  if (stopped) return text::cat("would count ", counted, ", but ", user);
  const char* const modes = user != nullptr     ? "kernel"
                            : kernel != nullptr ? "user"
                                                : "user and kernel";
  return text::cat("counts ", counted, ", in ", modes, " mode");
}

std::string Counter::describe_room() const {
  return text::cat("overflows after ",
                   room() == never ? "2^64 events" : text::counted(room() + 1, "event"));
}

std::string Counter::explain_last_cycle(const SignalTable& signals) const {
  if (last_gate_ != nullptr) return text::cat(name_, " did not count: ", last_gate_, '.');
  if (last_rule_.signal == Signal::none && last_rule_.addend == Signal::none) {
    return text::cat(name_, " added nothing: no signal reaches it.");
  }
  std::string reason = text::cat(input_name(last_rule_, signals), " was ", last_input_);
  if (last_rule_.threshold != 0) {
    reason +=
        text::cat(last_input_ >= last_rule_.threshold ? ", which reaches" : ", which is below",
                  " CMASK ", last_rule_.threshold, last_rule_.invert ? ", with INV set" : "");
  }
  if (last_rule_.edge && last_rule_.qualify(last_input_) != 0) {
    reason += last_increment_ != 0 ? ", and EDGE saw that begin"
                                   : ", but EDGE is set and the cycle before qualified too";
  }
  if (last_increment_ == 0) return text::cat(name_, " added nothing: ", reason, '.');
  return text::cat(name_, " added ", last_increment_, ": ", reason, '.');
}

}  // namespace pmusim::model
