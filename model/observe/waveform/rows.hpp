// Chooses the wires of a viewer's first screen, from what the run has used.
#pragma once

#include "model/observe/gtkw.hpp"
#include "model/observe/waveform/story.hpp"

namespace pmusim::model::waveform {

/// From verdict to cause: checks, events, sources, counters, and then the rest.
std::vector<RowGroup> choose_rows(const Device& device, const Dump& dump, const Story& story);

}  // namespace pmusim::model::waveform
