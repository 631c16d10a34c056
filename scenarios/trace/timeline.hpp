// One readable line for each thing that happens.
#pragma once

#include <functional>
#include <string_view>

#include "model/core/system.hpp"

namespace pmusim::trace {

class Timeline : public model::Observer {
 public:
  using Sink = std::function<void(std::string_view line)>;

  /// Starts watching `system`. Each line ends in a newline.
  Timeline(model::System& system, Sink sink);

  void on_happening(Cycle cycle, const model::Happening& happening) override;

 private:
  const model::CpuModel& cpu_;
  Sink sink_;
};

std::string timeline_line(const model::CpuModel& cpu, Cycle cycle,
                          const model::Happening& happening);

}  // namespace pmusim::trace
