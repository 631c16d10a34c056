#include "scenarios/programs/pipeline.hpp"

#include <algorithm>

namespace pmusim::program {
namespace {

/// Where a system call lands, as an offset into the kernel's text.
constexpr Address system_call_entry = 0x600;

}  // namespace

Pipeline::Pipeline(model::System& system)
    : core_(system.core()),
      kernel_entry_(system.cpu().kernel_text + system_call_entry),
      possible_signals_(branch_signals(system)),
      instructions_(capacity),
      addresses_(capacity),
      branches_(capacity),
      signal_values_(possible_signals_.size()) {}

bool Pipeline::feed(Signal signal) {
  const auto is_it = [&](const BranchSignal& each) { return each.signal == signal; };
  if (is_always_fed(signal) || std::any_of(signals_.begin(), signals_.end(), is_it)) return true;
  const auto found = std::find_if(possible_signals_.begin(), possible_signals_.end(), is_it);
  if (found != possible_signals_.end()) signals_.push_back(*found);
  return found != possible_signals_.end();
}

Pipeline::~Pipeline() {
  if (!remembered_.empty()) core_.code().use_decoder({});
}

void Pipeline::remember_code() {
  remembered_.resize(1 << 16);
  core_.code().use_decoder([this](Address address) -> std::optional<unsigned> {
    const auto found = lengths_.find(address);
    if (found == lengths_.end()) return std::nullopt;
    return found->second;
  });
}

void Pipeline::remember(const Block& block) {
  constexpr std::size_t most_lengths = 1 << 20;
  std::uint64_t& slot = remembered_[block.serial() % remembered_.size()];
  if (slot == block.serial()) return;
  if (lengths_.size() >= most_lengths) {
    run_batch();
    lengths_.clear();
    std::fill(remembered_.begin(), remembered_.end(), 0);
  }
  slot = block.serial();
  for (unsigned index = 0; index < block.size(); ++index) {
    lengths_[block.address(index)] = block.length(index);
  }
}

void Pipeline::on_blocks(std::span<const RetiredBlock> blocks) {
  if (!remembered_.empty()) {
    for (const RetiredBlock& retired : blocks) remember(*retired.block);
  }
  while (!blocks.empty()) {
    const Address start = blocks.front().block->start();
    if (next_ != start) return_to_user_mode(start);
    const std::size_t taken = fill_batch(blocks);
    const Block& last = *blocks[taken - 1].block;
    if (last.branch() == BranchKind::far) enter_kernel(last);
    if (cycles_ >= batch_cycles) run_batch();
    blocks = blocks.subspan(taken);
  }
}

/// Takes at least one block, and stops when the batch is full or the kernel is due. A system call's
/// cycle is left waiting. Most of a run's time goes here, hence the copies of members.
std::size_t Pipeline::fill_batch(std::span<const RetiredBlock> blocks) {
  std::uint8_t* const instructions = instructions_.data();
  RetiredAddresses* const addresses = addresses_.data();
  BatchBranch* branch = &branches_[branch_count_];
  std::uint32_t cycle = cycles_;
  unsigned waiting = waiting_;
  const auto add_cycle = [&](unsigned retired, RetiredAddresses where) {
    instructions[cycle] = static_cast<std::uint8_t>(retired);
    addresses[cycle++] = where;
  };

  std::size_t taken = 0;
  do {
    const Block& block = *blocks[taken].block;
    const RetiredAddresses where{block.last(), blocks[taken++].next};
    const std::optional<BranchKind> kind = block.branch();
    const unsigned size = block.size();
    const Address end = block.end();
    unsigned cycle_end = retire_width - waiting;
    for (; cycle_end < size; cycle_end += retire_width) {
      add_cycle(retire_width, {block.address(cycle_end - 1), block.address(cycle_end)});
    }
    waiting = retire_width - (cycle_end - size);
    if (kind == BranchKind::far) break;
    if (!kind) {
      if (waiting == retire_width) add_cycle(std::exchange(waiting, 0), where);
      continue;
    }
    BatchBranch retired{.cycle = cycle,
                        .kind = *kind,
                        .taken = ((kind != BranchKind::cond) | (where.next != end)) != 0,
                        .length = static_cast<std::uint8_t>(end - where.last),
                        .from = where.last,
                        .to = where.next};
    retired.mispredicted = predictor_.mispredicts(retired);
    *branch++ = retired;
    add_cycle(std::exchange(waiting, 0), where);
    if (retired.mispredicted) {
      std::fill_n(&instructions[cycle], mispredict_penalty, 0);
      std::fill_n(&addresses[cycle], mispredict_penalty, where);
      cycle += mispredict_penalty;
    }
  } while (taken < blocks.size() && cycle < batch_cycles &&
           blocks[taken].block->start() == blocks[taken - 1].next);

  branch_count_ = static_cast<std::size_t>(branch - branches_.data());
  cycles_ = cycle;
  waiting_ = waiting;
  last_waiting_ = blocks[taken - 1].block->last();
  next_ = blocks[taken - 1].next;
  return taken;
}

void Pipeline::run_batch() {
  if (cycles_ == 0) return;
  const std::span branches(branches_.data(), std::exchange(branch_count_, 0));
  std::vector<SignalLane> lanes{{Signal::instructions, instructions_}};
  for (std::size_t index = 0; index < signals_.size(); ++index) {
    std::vector<std::uint8_t>& values = signal_values_[index];
    values.assign(cycles_, 0);
    for (const BatchBranch& branch : branches)
      values[branch.cycle] = signals_[index].counts(branch);
    lanes.push_back({signals_[index].signal, values});
  }
  core_.execute(Batch{.cycles = std::exchange(cycles_, 0),
                      .mode = Mode::user,
                      .lanes = lanes,
                      .branches = branches,
                      .addresses = addresses_});
  on_progress();
}

void Pipeline::leave_user_mode() {
  if (waiting_ != 0 && next_) {
    instructions_[cycles_] = static_cast<std::uint8_t>(std::exchange(waiting_, 0));
    addresses_[cycles_++] = {last_waiting_, *next_};
  }
  next_.reset();
  run_batch();
}

/// A batch has one mode, so this cycle goes by itself.
void Pipeline::enter_kernel(const Block& block) {
  const auto instructions = static_cast<std::uint8_t>(std::exchange(waiting_, 0));
  leave_user_mode();
  std::vector<SignalLevel> levels{{Signal::instructions, instructions}};
  for (const auto& [signal, counts] : signals_) {
    levels.push_back({signal, counts({.kind = BranchKind::far})});
  }
  core_.execute(Work{
      .mode = Mode::user,
      .ip = block.last(),
      .length = block.length(block.size() - 1),
      .signals = levels,
      .branch = Branch{.kind = BranchKind::far, .to = kernel_entry_, .to_mode = Mode::kernel}});
}

/// All that is simulated of a system call, a signal's delivery or the start of a thread.
void Pipeline::return_to_user_mode(Address ip) {
  leave_user_mode();
  core_.execute(Work{.mode = Mode::kernel,
                     .ip = kernel_entry_,
                     .branch = Branch{.kind = BranchKind::far, .to = ip, .to_mode = Mode::user}});
}

void Pipeline::on_mapping(const Mapping& /*mapping*/) { run_batch(); }
void Pipeline::on_thread(ThreadId /*thread*/) { leave_user_mode(); }
void Pipeline::on_thread_exit() { leave_user_mode(); }
void Pipeline::on_end(const Ending& /*ending*/) { leave_user_mode(); }

}  // namespace pmusim::program
