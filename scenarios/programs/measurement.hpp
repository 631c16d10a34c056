// What perf does for one command: opens its events on each thread, and adds them up.
#pragma once

#include "pmu/core/driver.hpp"
#include "scenarios/programs/event_list.hpp"
#include "scenarios/programs/pipeline.hpp"

namespace pmusim::program {

/// The driver will not have these events.
class EventsRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Sampling {
  std::uint64_t period = 0;  ///< 0 to count only.
  std::optional<driver::BranchFilter> branches{};
};

struct MeasuredEvent {
  ListedEvent listed;
  driver::Encoding encoding{};
  std::optional<std::string> unsupported{};  ///< Why, as a sentence without its full stop.
  driver::Reading total{};                   ///< Of the threads that have ended.
};

class Measurement : public Pipeline {
 public:
  static constexpr Cycle multiplexing_tick = 100'000;

  struct Hooks {
    std::function<void(const Process&, ThreadId)> on_new_thread{};
    std::function<void(const Mapping&)> on_mapping{};
    std::function<void(std::size_t event, ThreadId, const driver::Sample&)> on_sample{};
    std::function<void()> on_progress{};
  };

  /// Throws driver::BadEvent, or EventsRefused if a group can never be scheduled.
  Measurement(model::System& system, driver::Driver& driver, const std::vector<ListedEvent>& events,
              const Sampling& sampling);

  Hooks& hooks() { return hooks_; }
  const std::vector<MeasuredEvent>& events() const { return events_; }
  const Process& process() const { return process_; }
  const Ending& ending() const { return ending_; }

  void on_start(const Process& process) override { process_ = process; }
  void on_mapping(const Mapping& mapping) override;
  void on_thread(ThreadId thread) override;
  void on_thread_exit() override;
  void on_end(const Ending& ending) override;

 private:
  void on_progress() override;
  std::optional<std::string> why_unsupported(MeasuredEvent& event);
  driver::EventRequest request_for(const MeasuredEvent& event) const;
  std::string name_of(std::size_t event, std::size_t seat) const;
  std::vector<std::string> open_events(ThreadId thread, std::size_t seat);
  void close_events(std::size_t seat);

  model::System& system_;
  driver::Driver& driver_;
  Sampling sampling_;
  std::vector<MeasuredEvent> events_;
  Hooks hooks_;
  Process process_;
  Ending ending_;
  /// A live thread's seat names its events. Seats are used again, which keeps the driver small.
  std::vector<std::optional<ThreadId>> seats_;
  std::size_t running_seat_ = 0;
  bool multiplexing_ = false;
};

}  // namespace pmusim::program
