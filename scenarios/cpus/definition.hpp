// All that there is to say of an x86 CPU, and its form as a file.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "model/x86/chips.hpp"
#include "pmu/x86/traits.hpp"
#include "scenarios/runner/json/source.hpp"

namespace pmusim::cpus {

struct Definition {
  model::x86::Chip chip;       ///< What the hardware is.
  driver::x86::Traits traits;  ///< What the driver believes.
};

struct Context {
  std::filesystem::path folder{};  ///< Where a relative path starts.
  bool smt = true;                 ///< An event list has other counters without it.
  unsigned depth = 0;              ///< How many files have led here through their `base`.
};

/// A built-in CPU's, or a file's. Throws as `load` does.
Definition find_definition(const std::string& name, const Context& context = {});
/// Throws runner::BadInput. Paths in the file start from its own folder.
Definition read_definition(runner::Source source, const Context& context = {});
/// Throws std::invalid_argument for a CPU that is no x86.
Definition definition_of(const model::PmuDescription& cpu);
std::shared_ptr<const model::PmuDescription> describe(Definition definition,
                                                      const model::CpuChoice& choice);

/// A whole file, with no `base`.
std::string definition_text(const Definition& definition);
/// The JSON Schema of such files.
std::string schema_text();

}  // namespace pmusim::cpus
