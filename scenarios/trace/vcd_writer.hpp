// Writes a machine's probes as a value change dump, with a GTKWave save file beside it.
#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/core/system.hpp"
#include "scenarios/trace/output_file.hpp"

namespace pmusim::trace {

/// The cycles, both included, that a waveform shows one by one.
struct CycleWindow {
  Cycle first = 0;
  Cycle last = 100'000;
};

/// Time t shows the values that have settled when t cycles are complete.
class VcdWriter : public model::Observer {
 public:
  /// Starts watching `system`. Throws OutputError, as do the calls that the system makes to it.
  VcdWriter(model::System& system, const std::filesystem::path& path, CycleWindow window = {});

  /// Writes the current cycle as the last. Without this call, no file is left.
  void finish();
  /// Whether any cycle lay outside the window.
  bool is_summarised() const { return ever_summarised_; }

  void on_happening(Cycle cycle, const model::Happening& happening) override;
  void on_settled(Cycle cycle) override;
  Cycle next_visit(Cycle now) const override;

 private:
  struct Wire {
    const std::uint64_t* word;
    std::uint64_t mask;
    std::uint64_t shown = 0;
    std::string code;
  };
  struct Owner {
    std::uint64_t changes = 0;
    std::string event;
  };

  void add_own_probes();
  void write_header();
  bool has_landmark() const;
  void dump(Cycle cycle, std::size_t count);
  void write_value(std::size_t index);

  model::System& system_;
  CycleWindow window_;
  OutputFile file_;
  std::optional<OutputFile> save_file_;

  model::Probes probes_;
  std::vector<Wire> wires_;  ///< One for each probe.
  std::vector<std::size_t> landmarks_;
  std::deque<Owner> owners_;  ///< One for each counter.
  std::uint64_t summarised_ = 0;

  std::string text_;
  std::optional<Cycle> last_dump_;
  std::optional<Cycle> first_pmi_;
  bool ever_summarised_ = false;
};

}  // namespace pmusim::trace
