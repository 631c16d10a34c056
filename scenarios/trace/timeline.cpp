#include "scenarios/trace/timeline.hpp"

#include "model/arch/text.hpp"
#include "model/core/narration.hpp"

namespace pmusim::trace {

Timeline::Timeline(model::System& system, Sink sink) : cpu_(system.cpu()), sink_(std::move(sink)) {
  system.watch(*this);
}

void Timeline::on_happening(Cycle cycle, const model::Happening& happening) {
  sink_(timeline_line(cpu_, cycle, happening));
}

std::string timeline_line(const model::CpuModel& cpu, Cycle cycle,
                          const model::Happening& happening) {
  const auto [kind, words] = model::narrate(cpu, happening);
  return text::cat(text::right_aligned(std::to_string(cycle), 10), "  ", text::padded(kind, 9),
                   words, '\n');
}

}  // namespace pmusim::trace
