// The simulated core: retires work, pays for register accesses, and takes interrupts.
// docs/timing.md states its rules.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/board.hpp"
#include "model/core/code_map.hpp"
#include "model/core/run_limits.hpp"

namespace pmusim::model {

class Core {
 public:
  using Handler = std::function<void(const InterruptFrame&)>;

  struct BusCycle {
    static constexpr arch::Flag reading{0}, writing{1};
    std::uint64_t command = 0;
    std::uint64_t address = never;  ///< A packed `BusAddress`.
    std::uint64_t data = 0;
  };

  /// What the core was doing in the last cycle. Each is a word, so that a probe can show it.
  struct LastCycle {
    Address ip = 0;  ///< As the cycle ended.
    std::uint64_t mode = 0;
    std::uint64_t halted = 0;
    std::uint64_t in_handler = 0;
    std::uint64_t pmi = 0;
    std::uint64_t routine = 0;  ///< For `routine_name`.
    BusCycle bus{};
  };

  /// Nothing happens in so many more steps of one cycle, if no counter adds more than `headroom`.
  struct Calm {
    Cycle cycles = 0;
    std::uint64_t headroom = 0;
  };

  Core(const CpuModel& cpu, Environment& environment, Board& board, const Timing& timing,
       const RunLimits& limits);

  // Work. Each takes the interrupts that fall due in it or at its end.
  void execute(const Work& work);
  void execute(const Batch& batch);
  void halt(Cycle cycles, std::optional<Mode> mode = {});
  /// Runs `body` `count` times, or as few as give the same result. It must do nothing but work,
  /// and the same each time unless a handler has run.
  void repeat(std::uint64_t count, const std::function<void()>& body);
  /// For work in `mode` that has no offcore requests, loads or marks.
  Calm calm(std::optional<Mode> mode) const;

  // Register accesses; a fault gives nothing, or false. The caller first puts the result where it
  // belongs, and then calls `take_interrupts`.
  std::optional<std::uint64_t> read(BusAddress address);
  bool write(RegisterNumber number, std::uint64_t value);
  std::optional<CpuidResult> cpuid(std::uint32_t leaf);
  /// Why an access faulted, as a sentence without its full stop.
  std::string explain_fault(BusAddress address, std::optional<std::uint64_t> written = {}) const;

  // Interrupts.
  void set_handler(Handler handler) { handler_ = std::move(handler); }
  /// Interrupts the workload, but never firmware or a handler, at each multiple of `period`.
  void set_timer(Cycle period, std::function<void()> action);
  void take_interrupts() {
    if (pmi_line_ || environment_.now >= timer_due_) serve_interrupts();
  }

  // Firmware.
  void enter_routine(const arch::Routine& routine);
  void leave_routine();
  /// Runs `body` with every latency at 0, as at boot.
  void run_for_free(const std::function<void()>& body);

  /// Tells the observers of something that did not come from the hardware.
  void announce(Happening happening);
  /// Shows the observers the current cycle before the next one runs, for one that is new.
  void revisit() { next_visit_ = now(); }
  /// Shows the observers the last cycle.
  void finish();

  Cycle now() const { return environment_.now; }
  Address ip() const { return ip_; }
  std::uint64_t pmis() const { return pmis_; }
  bool in_handler() const { return in_handler_; }
  const LastCycle& last_cycle() const { return last_; }
  std::string_view routine_name(std::uint64_t routine) const { return routine_names_.at(routine); }
  /// The running routine, then the caller of each call in progress, interrupted ones too.
  std::vector<std::string_view> routines() const;
  RunBudget& budget() { return budget_; }
  CodeMap& code() { return code_; }
  void add_probes(Probes& probes) const;

 private:
  class LoopSkipper;

  /// Cycles of which only the last can retire an instruction, or hand the LBR a branch.
  struct Overhead {
    Cycle cycles = 0;
    bool retires = true;
    std::optional<Branch> branch{};
    BusCycle bus{};
  };

  struct Call {
    Address caller_ip;
    Address return_to;
    std::uint64_t caller_routine;
  };

  // Time.
  Cycle horizon() const;
  Cycle advance(const Span& span);
  void settle();
  void deliver_news();
  void retire(Span& span, std::span<const SignalLevel> levels);
  void end_cycles(const Span& span, Cycle cycles);
  Mode default_mode() const { return in_handler_ ? Mode::kernel : Mode::user; }
  void jump(Address ip);
  void note_code(const Span& span, std::span<const SignalLevel> levels);

  // What the core does on software's behalf, in kernel mode and with interrupts held back.
  void spend_overhead(const Overhead& overhead);
  void spend_access(Cycle cycles, const BusCycle& bus);
  void branch_in_firmware(BranchKind kind, Address to);

  void serve_interrupts();
  void take_pmi();
  void take_timer();
  void run_interrupt(const InterruptFrame& frame, Address vector, std::string_view name,
                     const std::function<void()>& body);
  bool timer_may_strike() const { return !in_handler_ && !in_timer_ && calls_.empty(); }
  bool firmware_is_free() const { return timing_.register_read + timing_.register_write == 0; }
  std::uint64_t routine_number(std::string_view name);

  const CpuModel& cpu_;
  Environment& environment_;
  Board& board_;
  Timing timing_;
  RunBudget budget_;
  CodeMap code_;

  Address ip_ = 0x400000;
  Mode mode_ = Mode::user;
  std::uint64_t jumps_ = 0;  ///< Times that the ip was set, rather than moved on.
  std::uint64_t accesses_ = 0;
  std::vector<Call> calls_;
  std::uint64_t routine_ = 0;
  std::vector<std::string_view> routine_names_{"workload"};

  Handler handler_;
  bool pmi_line_ = false;
  bool in_handler_ = false;
  std::uint64_t pmis_ = 0;
  std::uint64_t storm_pmis_ = 0;
  Cycle workload_cycles_at_pmi_ = 0;

  std::function<void()> timer_action_;
  Cycle timer_period_ = 0;
  Cycle timer_due_ = never;
  bool in_timer_ = false;
  std::uint64_t interrupts_ = 0;

  Cycle next_visit_ = 0;
  LastCycle last_;
};

}  // namespace pmusim::model
