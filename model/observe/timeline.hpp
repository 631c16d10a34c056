// One readable line for each thing that happens.
#pragma once

#include <functional>
#include <string_view>

#include "model/device/device.hpp"

namespace pmusim::model {

class Timeline : public Observer {
 public:
  using Sink = std::function<void(std::string_view line)>;

  /// Starts watching `device`. Each line ends in a newline.
  Timeline(Device& device, Sink sink);

  void on_happening(Cycle cycle, const Happening& happening) override;

 private:
  const PmuDescription& cpu_;
  Sink sink_;
};

std::string timeline_line(const PmuDescription& cpu, Cycle cycle, const Happening& happening);

}  // namespace pmusim::model
