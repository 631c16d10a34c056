// Writes a machine's probes as a value change dump, with a GTKWave save file beside it.
#pragma once

#include <array>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/device/device.hpp"
#include "model/observe/output_file.hpp"
#include "model/observe/pmi_trigger.hpp"

namespace pmusim::model {

/// The cycles, both included, that a waveform shows one by one.
struct CycleWindow {
  Cycle first = 0;
  Cycle last = 100'000;
  /// If not 0, the file starts at the overflow that asks for the PMI of this number, from 1, and
  /// the cycles above count from there.
  std::uint64_t from_pmi = 0;
};

enum class VcdDialect : std::uint8_t {
  gtkwave,  ///< Text is in string variables, which are GTKWave's extension.
  plain,    ///< IEEE 1364 alone: text is in vectors, a byte for each character.
};

/// Time t shows the values that have settled when t cycles are complete.
class VcdWriter : public Observer {
 public:
  /// Starts watching `device`. Throws OutputError, as do the calls that the device makes to it.
  VcdWriter(Device& device, const std::filesystem::path& path, CycleWindow window = {},
            VcdDialect dialect = VcdDialect::gtkwave);

  /// Writes the current cycle as the last. Without this call, no file is left.
  void finish();
  /// False if the PMI that it waits for has not come. The file then has only the last cycle.
  bool has_started() const { return trigger_.has_fired(); }
  /// In cycles of the run, once it has started.
  CycleWindow window() const { return window_; }
  /// Whether any cycle lay outside the window.
  bool is_summarised() const { return ever_summarised_; }

  void on_happening(Cycle cycle, const Happening& happening) override;
  void on_settled(Cycle cycle) override;
  Cycle next_visit(Cycle now) const override;

 private:
  struct Wire {
    const std::uint64_t* word;
    std::uint64_t mask;
    std::uint64_t shown = 0;
    std::array<char, 8> ending{};  ///< Its identifier and a new line.
    std::size_t ending_size = 0;
    bool has_moved = false;
  };
  /// The words of some wires in a row. In a cycle most do not change, and are passed over together.
  struct Block {
    static constexpr std::size_t size = 8;
    std::size_t first_wire = 0;
    const std::uint64_t* version = nullptr;  ///< That of all its probes.
    std::uint64_t version_seen = never;
    std::array<const std::uint64_t*, size> words{};
    std::array<std::uint64_t, size> seen{};

    /// A bit for each word that has changed since the last call.
    unsigned take_changes();
  };
  struct Owner {
    std::uint64_t changes = 0;
    std::string event;
  };

  void add_own_probes();
  void write_header();
  bool has_landmark() const;
  void dump(Cycle cycle, bool whole);
  void dump_wire(std::size_t index, bool always);
  void write_value(std::size_t index);
  /// Where up to `size` more characters go. `used_` must then be moved past those written.
  char* make_room(std::size_t size);
  void put(std::string_view text);

  Device& device_;
  CycleWindow window_;
  VcdDialect dialect_;
  PmiTrigger trigger_;
  OutputFile file_;
  std::optional<OutputFile> save_file_;

  Probes probes_;
  std::vector<Wire> wires_;  ///< One for each probe.
  std::vector<Block> blocks_;
  std::vector<std::size_t> landmarks_;
  std::deque<Owner> owners_;  ///< One for each counter.
  std::uint64_t summarised_ = 0;

  std::vector<char> text_ = std::vector<char>(std::size_t{1} << 17);
  std::size_t used_ = 0;
  std::optional<Cycle> last_dump_;
  std::optional<Cycle> first_pmi_;
  bool ever_summarised_ = false;
};

}  // namespace pmusim::model
