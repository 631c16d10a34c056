#include "scenarios/programs/trace_step.hpp"

#include <map>

#include "model/arch/text.hpp"
#include "scenarios/programs/pipeline.hpp"
#include "scenarios/programs/trace_reader.hpp"

namespace pmusim::program {
namespace {

class TaskSwitcher : public Pipeline {
 public:
  TaskSwitcher(model::System& system, driver::Driver* driver)
      : Pipeline(system), driver_(driver), first_task_(driver != nullptr ? driver->task() : "") {
    feed_everything();
    if (driver != nullptr) remember_code();
  }

  void on_thread(ThreadId thread) override {
    Pipeline::on_thread(thread);
    const auto [found, is_new] = live_threads_.try_emplace(running_ = thread, threads_);
    if (is_new) ++threads_;
    switch_to(found->second == 0 ? first_task_ : text::cat(first_task_, '/', found->second));
  }
  void on_thread_exit() override {
    Pipeline::on_thread_exit();
    live_threads_.erase(running_);
  }
  void on_end(const Ending& ending) override {
    Pipeline::on_end(ending);
    switch_to(first_task_);
  }

 private:
  void switch_to(const std::string& task) {
    if (driver_ != nullptr && driver_->task() != task) driver_->switch_task(task);
  }

  driver::Driver* driver_;
  std::string first_task_;
  std::map<ThreadId, std::size_t> live_threads_;
  std::size_t threads_ = 0;
  ThreadId running_ = 0;
};

}  // namespace

void run_trace_step(const std::filesystem::path& path, model::System& system,
                    driver::Driver* driver) {
  TaskSwitcher switcher(system, driver);
  replay_trace(path, switcher);
}

}  // namespace pmusim::program
