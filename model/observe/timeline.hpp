// One readable line for each thing that happens.
#pragma once

#include <functional>
#include <string_view>

#include "model/device/device.hpp"
#include "model/observe/pmi_trigger.hpp"

namespace pmusim::model {

class Timeline : public Observer {
 public:
  using Sink = std::function<void(std::string_view line)>;

  /// Starts watching `device`. Each line ends in a newline. With `from_pmi`, the first line is
  /// the overflow that asks for the PMI of that number, from 1.
  Timeline(Device& device, Sink sink, std::uint64_t from_pmi = 0);

  void on_happening(Cycle cycle, const Happening& happening) override;

 private:
  Device& device_;
  Sink sink_;
  PmiTrigger trigger_;
};

/// Whether the timeline has a line for it.
bool is_on_timeline(Device& device, const Happening& happening);
/// An access ends in the name of the `routine` that made it.
std::string timeline_line(const PmuDescription& cpu, Cycle cycle, const Happening& happening,
                          std::string_view routine = {});

}  // namespace pmusim::model
