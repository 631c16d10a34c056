// A harness hands one input to a parser, and catches only the error by which that refuses input.
// Any other exception, a sanitizer's report or a hang is a finding.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "scenarios/runner/run.hpp"

namespace pmusim::fuzz {

void scenario(const std::string& input);
void expression(const std::string& input);
void event(const std::string& input);
void cpu(const std::string& input);
void event_list(const std::string& input);
void stepper(const std::string& input);
void trace(const std::string& input);
void elf(const std::string& input);

/// For a parser that takes a path. It lasts until the next call.
std::filesystem::path as_file(std::string_view bytes);

/// Whether JSON could name a file outside the current folder. Such input is left out.
bool may_reach_out(std::string_view json);

/// So that a long scenario is not taken for a hang.
inline const runner::RunOptions short_run{.limits = {.steps = 2000, .storm_pmis = 20}};

}  // namespace pmusim::fuzz
