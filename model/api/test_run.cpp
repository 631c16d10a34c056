#include "model/api/test_run.hpp"

#include <utility>

#include "model/api/source_line.hpp"
#include "model/arch/text.hpp"

namespace pmusim::api {
namespace {

/// The hooks that a compiler inserts are given no context. Null while the library's own code runs.
thread_local TestRun* listening_run = nullptr;

class Listening {
 public:
  explicit Listening(TestRun* run) : outer_(std::exchange(listening_run, run)) {}
  ~Listening() { listening_run = outer_; }
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;

 private:
  TestRun* outer_;
};

}  // namespace

TestRun::TestRun(std::string_view cpu, const MachineOptions& options,
                 model::PmiLatencies departures)
    : machine_(cpu, options),
      core_(MachineCall(machine_)->system().core()),
      usual_latency_(options.timing.value_or(device().cpu().default_timing).pmi_latency) {
  core_.record(recorder_.emplace(device()));
  core_.set_latencies(std::move(departures));
}

void TestRun::fail(std::string_view what) {
  if (failure_) return;
  const MachineCall call(machine_);
  failure_ = text::cat("cycle ", core_.now(), ": ", text::printable(what, 2000));
  device().announce(model::happening::Failure{std::string(what)});
}

model::explore::Outcome TestRun::execute(const std::function<void()>& test, bool strict) {
  try {
    const Listening listening(this);
    test();
  } catch (const std::exception& error) {
    fail(error.what());
  }
  if (const auto warnings = device().warnings(); strict && !warnings.empty())
    fail(text::cat("unexpected warning ", warnings[0].kind, ": ", warnings[0].message));
  return {recorder_->finish(), usual_latency_, failure_.has_value(), true};
}

void TestRun::access_memory(const void* code) noexcept {
  const MachineCall call(machine_);
  if (call->calls_in_progress > 1 || call->stopped != nullptr) return;
  has_seen_memory_ = true;
  accessing_code_ = code;
  // The caller may be C, and in any case expects nothing to be thrown here.
  try {
    recorder_->step(reinterpret_cast<std::uintptr_t>(code));
    core_.access_memory();
  } catch (const std::exception& error) {
    call->stopped = "the machine cannot go on from a failure at a memory access";
    fail(error.what());
  }
  accessing_code_ = nullptr;
}

std::string TestRun::interrupted_line() {
  const void* const code = std::exchange(accessing_code_, nullptr);
  return code != nullptr ? "before a memory access at " + source_line(code) : "";
}

}  // namespace pmusim::api

/// For the hooks of the target pmusim::interleave.
extern "C" void pmusim_private_memory_access(const void* code) {
  if (pmusim::api::TestRun* run = pmusim::api::listening_run) {
    const pmusim::api::Listening nobody(nullptr);
    run->access_memory(code);
  }
}
