#include "model/observe/timeline.hpp"

#include "model/arch/text.hpp"
#include "model/observe/narration.hpp"

namespace pmusim::model {

Timeline::Timeline(Device& device, Sink sink) : cpu_(device.cpu()), sink_(std::move(sink)) {
  device.watch(*this);
}

void Timeline::on_happening(Cycle cycle, const Happening& happening) {
  sink_(timeline_line(cpu_, cycle, happening));
}

std::string timeline_line(const PmuDescription& cpu, Cycle cycle, const Happening& happening) {
  const auto [kind, words] = narrate(cpu, happening);
  return text::cat(text::right_aligned(std::to_string(cycle), 10), "  ", text::padded(kind, 9),
                   words, '\n');
}

}  // namespace pmusim::model
