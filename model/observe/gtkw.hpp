// The save file that opens GTKWave on the signals that matter.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "model/observe/probe.hpp"
#include "pmusim/types.hpp"

namespace pmusim::model {

inline constexpr std::string_view top_scope = "machine";

/// "[47:0]", or nothing for a single wire or a text.
std::string bit_range(const Probe& probe);

std::filesystem::path save_file_for(const std::filesystem::path& vcd);

/// Groups the probes, and shows the cycles around the first PMI, or else the whole run.
std::string save_file_text(const std::filesystem::path& vcd, const Probes& probes,
                           std::optional<Cycle> first_pmi, Cycle end);

}  // namespace pmusim::model
