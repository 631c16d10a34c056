// Watches the hardware for what software does wrong, whoever wrote the software.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/device/description.hpp"
#include "model/device/environment.hpp"

namespace pmusim::model {

class Hardware;

class Monitors : public Observer {
 public:
  /// Of each kind; the last one kept says how many more there were.
  static constexpr std::size_t most_kept = 100;

  Monitors(const PmuDescription& cpu, const Environment& environment, const Hardware& hardware);
  ~Monitors() override;

  /// In order of their cycles: those that are `raised`, and those that are `undone`.
  std::vector<Warning> warnings() const;
  /// Those that nothing can take back, in the order in which they became so.
  std::span<const Warning> raised() const;
  /// What software has left undone and could still put right, such as an overflow that nobody has
  /// served. A handler that is running or on its way is given its chance first.
  std::vector<Warning> undone() const;

  /// Never reports `kind`, even from the past. Throws std::invalid_argument for an unknown one.
  void mute(std::string_view kind);
  bool is_muted(std::string_view kind) const;
  /// Raises what is left undone, and then forgets it. Call it before the hardware is reset.
  void reset();
  /// The innermost handler will never return.
  void abandon_handler();

  void on_happening(Cycle cycle, const Happening& happening) override;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace pmusim::model
