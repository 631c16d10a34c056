// Turns a program's instructions into cycles of the simulated core. docs/programs.md states how.
#pragma once

#include <unordered_map>

#include "scenarios/programs/branch_events.hpp"
#include "scenarios/programs/core/pace.hpp"
#include "scenarios/programs/core/predictor.hpp"
#include "scenarios/programs/execution.hpp"

namespace pmusim::program {

class Pipeline : public Listener {
 public:
  explicit Pipeline(model::System& system);
  ~Pipeline() override;
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// From now on feeds `signal` too, at some cost in speed. False if a program cannot feed it.
  bool feed(Signal signal);
  void feed_everything() { signals_ = possible_signals_; }
  /// Lets the driver ask for the lengths of instructions, as `:pp` needs on older CPUs.
  void remember_code();

  // After each of these but `on_blocks`, the core has run every cycle that is complete.
  void on_mapping(const Mapping& mapping) override;
  void on_thread(ThreadId thread) override;
  void on_thread_exit() override;
  void on_blocks(std::span<const RetiredBlock> blocks) final;
  void on_end(const Ending& ending) override;

 protected:
  /// Called every few thousand cycles.
  virtual void on_progress() {}

 private:
  static constexpr std::uint32_t batch_cycles = 2048;
  static constexpr std::uint32_t capacity =
      batch_cycles + Block::most_instructions + mispredict_penalty;

  std::size_t fill_batch(std::span<const RetiredBlock> blocks);
  void run_batch();
  void leave_user_mode();
  void enter_kernel(const Block& block);
  void return_to_user_mode(Address ip);
  void remember(const Block& block);

  model::Core& core_;
  Address kernel_entry_;
  std::vector<BranchSignal> possible_signals_;
  std::vector<BranchSignal> signals_;
  Predictor predictor_;

  std::optional<Address> next_;  ///< Nothing while in the kernel.
  unsigned waiting_ = 0;         ///< Instructions in a cycle that has room for more.
  Address last_waiting_ = 0;

  std::uint32_t cycles_ = 0;
  std::size_t branch_count_ = 0;
  std::vector<std::uint8_t> instructions_;
  std::vector<RetiredAddresses> addresses_;
  std::vector<BatchBranch> branches_;
  std::vector<std::vector<std::uint8_t>> signal_values_;

  std::vector<std::uint64_t> remembered_;  ///< Serials of blocks; empty unless `remember_code`.
  std::unordered_map<Address, std::uint8_t> lengths_;
};

}  // namespace pmusim::program
