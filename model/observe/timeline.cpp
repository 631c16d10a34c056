#include "model/observe/timeline.hpp"

#include "model/arch/text.hpp"
#include "model/observe/narration.hpp"

namespace pmusim::model {

Timeline::Timeline(Device& device, Sink sink, std::uint64_t from_pmi)
    : device_(device), sink_(std::move(sink)), trigger_(from_pmi, device.pmis()) {
  device.watch(*this);
}

void Timeline::on_happening(Cycle cycle, const Happening& happening) {
  if (!trigger_.fires(happening) || !is_on_timeline(device_, happening)) return;
  sink_(timeline_line(device_.cpu(), cycle, happening, device_.routines().name(device_.routine())));
}

bool is_on_timeline(Device& device, const Happening& happening) {
  const auto* hazard = std::get_if<happening::Hazard>(&happening);
  return hazard != nullptr ? !device.monitors().is_muted(hazard->kind) : is_narrated(happening);
}

std::string timeline_line(const PmuDescription& cpu, Cycle cycle, const Happening& happening,
                          std::string_view routine) {
  const auto [kind, words] = narrate(cpu, happening);
  // The lines around an access already show whether a handler made it.
  const bool is_named = std::holds_alternative<happening::Access>(happening) && !routine.empty() &&
                        routine != "workload" && routine != "pmi";
  return text::cat(text::right_aligned(std::to_string(cycle), 10), "  ", text::padded(kind, 9),
                   words, is_named ? "  in " + text::printable(routine) : "", '\n');
}

}  // namespace pmusim::model
