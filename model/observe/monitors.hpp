// Watches the hardware for what software does wrong, whoever wrote the software.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "model/device/description.hpp"
#include "model/device/environment.hpp"

namespace pmusim::model {

class Hardware;

class Monitors : public Observer {
 public:
  /// Of each kind; the last one kept says how many more there were.
  static constexpr std::size_t most_kept = 100;

  Monitors(const PmuDescription& cpu, const Environment& environment);
  Monitors(const PmuDescription& cpu, const Environment& environment, const Hardware& /*hardware*/)
      : Monitors(cpu, environment) {}

  /// Never reports `kind`, even from the past. Throws std::invalid_argument for an unknown one.
  void mute(std::string_view kind);
  bool is_muted(std::string_view kind) const;
  /// Judges what is left undone, and then forgets it. Call it before the hardware is reset.
  void reset();
  /// The innermost handler will never return.
  void abandon_handler() { handling_since_.reset(); }

  /// In order of their cycles. Something left undone, such as an overflow that nobody has served,
  /// is among them whenever no handler is running or on its way that could still do it.
  std::vector<Warning> warnings() const;

  void on_happening(Cycle cycle, const Happening& happening) override;

 private:
  struct Unserved {
    Cycle cycle = 0;
    bool lost = false;
    bool handled = false;  ///< A handler has begun since, and returned.
    bool in_this_handler = false;
    bool reported = false;
  };
  struct CounterWatch {
    std::optional<Unserved> unserved;
    bool overflowed = false;  ///< Since it was last written.
    std::optional<Cycle> unseen_wrap;
    bool wrap_reported = false;
  };
  struct Frozen {
    Cycle cycle = 0;
    happening::Freeze freeze;
    std::optional<Cycle> workload_cycles{};  ///< When a handler last began.
    bool reported = false;
  };

  void on_access(const happening::Access& access);
  void on_overflow(Cycle cycle, const happening::Overflow& overflow);
  void on_acknowledge(unsigned counter);
  void on_lost(Cycle cycle);
  void on_thaw(const happening::Thaw& thaw);
  void on_taken(Cycle cycle);
  void report_if_work_was_missed(Frozen& frozen);
  void on_returned();

  std::optional<Warning> verdict(unsigned counter) const;
  static Warning verdict(const Frozen& frozen);
  void warn(Warning warning);

  const PmuDescription& cpu_;
  const Environment& environment_;
  std::vector<CounterWatch> counters_;
  std::array<std::optional<Frozen>, 2> frozen_;
  std::optional<Cycle> handling_since_;
  bool claimed_ = false;
  bool pmi_on_its_way_ = false;
  std::optional<Cycle> last_record_pmi_;
  std::optional<Cycle> lost_record_pmi_;  ///< Until software next claims a PMI.

  std::vector<std::string_view> muted_;
  std::vector<Warning> warnings_;
  std::map<std::string, std::uint64_t> seen_;
};

}  // namespace pmusim::model
