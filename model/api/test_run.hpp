// One run of a user's test, on a machine of its own.
#pragma once

#include <optional>
#include <string>

#include "model/api/machine_state.hpp"
#include "model/explore/subject.hpp"

namespace pmusim::api {

class TestRun {
 public:
  TestRun(std::string_view cpu, const MachineOptions& options, model::PmiLatencies departures);

  Machine& machine() { return machine_; }
  model::Device& device() { return core_.device(); }

  /// Calls `test`. Meanwhile, code that reports its memory accesses can be interrupted at each.
  model::explore::Outcome execute(const std::function<void()>& test, bool strict);
  /// Only the first failure is kept.
  void fail(std::string_view what);
  /// Software is about to load or store, in a call that will return to `code`.
  void access_memory(const void* code) noexcept;

  /// "cycle 1040: what"
  const std::optional<std::string>& failure() const { return failure_; }
  bool has_seen_memory() const { return has_seen_memory_; }
  /// The line that has just been interrupted, if it was at a memory access. Each is told once.
  std::string interrupted_line();

 private:
  std::optional<model::Recorder> recorder_;  ///< Before the machine, which it must outlive.
  Machine machine_;
  model::Core& core_;
  Cycle usual_latency_;
  std::optional<std::string> failure_;
  const void* accessing_code_ = nullptr;
  bool has_seen_memory_ = false;
};

}  // namespace pmusim::api
