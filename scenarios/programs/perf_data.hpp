// Writes samples as a perf.data file, for perf, BOLT, llvm-profgen and AutoFDO.
#pragma once

#include <map>

#include "model/observe/output_file.hpp"
#include "pmu/core/event.hpp"
#include "scenarios/programs/execution.hpp"

namespace pmusim::program {

struct SampledEvent {
  driver::EventSpec spec;
  driver::Encoding encoding;
  std::uint64_t period = 0;
  std::optional<driver::BranchFilter> branches;  ///< The same for all the events of a file.
};

/// A cycle is written as a nanosecond. Throws model::OutputError.
class PerfDataWriter {
 public:
  PerfDataWriter(const std::filesystem::path& path, std::vector<SampledEvent> events);

  void add_thread(const Process& process, ThreadId thread, Cycle now);
  void add_mapping(const Mapping& mapping, Cycle now);
  /// `event` is a place in the constructor's list.
  void add_sample(std::size_t event, ThreadId thread, const driver::Sample& sample);
  /// Without this call, no file is left.
  void finish();

  std::uint64_t samples() const { return samples_; }
  std::uint64_t size() const { return size_; }

 private:
  void write(std::string_view bytes);
  std::string sample_id(ThreadId thread, Cycle now, std::size_t event = 0) const;
  std::map<unsigned, std::string> features() const;

  model::OutputFile file_;
  std::vector<SampledEvent> events_;
  ThreadId process_ = 0;
  std::map<std::string, std::string> build_ids_;  ///< By path.
  std::uint64_t size_ = 0;
  std::uint64_t attributes_start_ = 0;
  std::uint64_t data_start_ = 0;
  std::uint64_t samples_ = 0;
};

}  // namespace pmusim::program
