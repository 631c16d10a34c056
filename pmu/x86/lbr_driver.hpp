// The driver's side of the LBR: who uses it, starting and stopping it, and reading it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pmu/core/backend.hpp"
#include "pmu/x86/lbr_filter.hpp"

namespace pmusim::driver::x86 {

struct LbrEntry {
  BranchRecord branch;
  std::optional<arch::BranchOrigin> origin;
};
/// Newest first, without empty entries.
using LbrStack = std::vector<LbrEntry>;

class LbrDriver {
 public:
  LbrDriver(const BackendContext& context, const Features& pmu)
      : cpu_(context.cpu), switches_(context.switches), pmu_(pmu) {}

  void boot();
  bool in_use() const { return lbr_users_ > 0; }
  bool minds_context_switches() const { return in_use() || !saved_stacks_.empty(); }

  /// Takes in who will now use it, and makes sure that they find nobody else's branches.
  void prepare(Events running, const std::string& task);
  void start();
  void stop();
  /// Undoes a PMI's freeze, where acknowledging the PMI has not.
  void restart_after_pmi();

  LbrStack read();
  /// The entries that `event` asked for.
  std::vector<BranchRecord> filtered(const LbrStack& stack, const Event& event) const;

 private:
  struct SavedStack {
    std::uint64_t tos = 0;
    std::vector<std::uint64_t> words;
  };

  std::vector<RegisterNumber> entry_registers() const;
  bool is_call_stack() const { return arch::x86::LbrSelect::call_stack.in(config_); }
  /// Whether the handler may find it still recording the handler's own branches.
  bool may_be_live() const;
  LbrStack read_entries();
  void turn_on();
  void reset();
  void save();
  void restore(const SavedStack& stack);

  arch::Cpu& cpu_;
  const Switches& switches_;
  const Features& pmu_;

  unsigned lbr_users_ = 0;
  std::uint64_t config_ = 0;
  std::string context_;  ///< The task whose branches it holds.
  bool holds_task_stack_ = false;
  bool pmu_has_run_ = false;
  bool restarted_ = false;  ///< Since the last handler, and so perhaps after a PMI's freeze.
  std::map<std::string, SavedStack> saved_stacks_;
};

}  // namespace pmusim::driver::x86
