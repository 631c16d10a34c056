// Tells a failed run as the steps around the PMI that broke it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/core/core.hpp"

namespace pmusim::model::explore {

class Story final : public Observer {
 public:
  /// Says where in its source software stands, or nothing.
  using Locator = std::function<std::string()>;

  /// Starts watching `device`, which must outlive it.
  Story(Device& device, PmiLatencies departures, Locator locate);

  /// A heading, and then lines of the timeline. Empty if no PMI was raised before the failure.
  std::string text() const;

  void on_happening(Cycle cycle, const Happening& happening) override;

 private:
  /// Its places are those of `lines_`.
  struct Pmi {
    std::uint64_t number = 0;  ///< As `PmiLatencies` has it; 0 for one that was injected or lost.
    Cycle raised = 0;
    Cycle due = 0;
    std::size_t first = 0;
    std::optional<std::size_t> last{};  ///< Of its handler's return, or its loss.
    bool is_taken = false;
    bool is_suspect = false;  ///< It was lost, or broke into the kernel.
  };

  void follow(Cycle cycle, const Happening& happening);

  Device& device_;
  PmiLatencies departures_;
  Locator locate_;
  std::vector<std::string> lines_;
  std::vector<Pmi> pmis_;
  std::size_t first_unserved_ = 0;
  std::uint64_t numbered_ = 0;
  bool follows_note_ = false;
  bool has_failed_ = false;
};

}  // namespace pmusim::model::explore
