#include "pmu/x86/lbr_driver.hpp"

#include <utility>

#include "pmu/core/routines.hpp"

namespace pmusim::driver::x86 {

using arch::x86::DebugControl;
using arch::x86::LbrFormat;
namespace msr = arch::x86::msr;

void LbrDriver::boot() {
  cpu_.write(msr::debug_control, 0);
  reset();
}

std::vector<RegisterNumber> LbrDriver::entry_registers() const {
  std::vector<RegisterNumber> numbers;
  for (unsigned entry = 0; entry < pmu_.traits.lbr_depth; ++entry) {
    numbers.push_back(pmu_.traits.lbr_from + entry);
    numbers.push_back(pmu_.traits.lbr_to + entry);
    if (pmu_.lbr_format == LbrFormat::info) numbers.push_back(msr::lbr_info0 + entry);
  }
  return numbers;
}

void LbrDriver::reset() {
  cpu_.call(routine::reset_lbr, [&] {
    for (const RegisterNumber number : entry_registers()) cpu_.write(number, 0);
  });
}

void LbrDriver::save() {
  cpu_.call(routine::save_lbr, [&] {
    SavedStack stack{.tos = cpu_.read(msr::lbr_tos)};
    for (const RegisterNumber number : entry_registers()) stack.words.push_back(cpu_.read(number));
    saved_stacks_[context_] = std::move(stack);
  });
}

void LbrDriver::restore(const SavedStack& stack) {
  cpu_.call(routine::restore_lbr, [&] {
    auto word = stack.words.begin();
    for (const RegisterNumber number : entry_registers()) {
      std::uint64_t value = *word++;
      if (pmu_.lbr_format == LbrFormat::flags_and_tsx &&
          number - pmu_.traits.lbr_from < pmu_.traits.lbr_depth)
        value = LbrFormat::tsx_flags.replaced(value, arch::Flag{60}.in(value) ? 3 : 0);
      cpu_.write(number, value);
    }
    cpu_.write(msr::lbr_tos, stack.tos);
  });
}

void LbrDriver::prepare(Events running, const std::string& task) {
  const bool switched = task != context_;
  if (switched && holds_task_stack_) save();
  context_ = task;
  const bool had_users = std::exchange(lbr_users_, 0) > 0;
  const std::uint64_t old_config = config_;
  holds_task_stack_ = false;
  for (const Event* event : running) {
    const auto filter = lbr_filter(pmu_, *event);
    if (!filter) continue;
    ++lbr_users_;
    config_ = pmu_.traits.lbr_select ? lbr_config(pmu_, *filter) : 0;
    holds_task_stack_ = holds_task_stack_ || (event->request.task && is_call_stack());
  }

  const auto saved = saved_stacks_.extract(task);
  if (!in_use()) return;
  if (saved && holds_task_stack_) {
    restore(saved.mapped());
  } else if (!had_users || config_ != old_config || (switched && switches_.reset_lbr_on_switch)) {
    reset();
  }
}

void LbrDriver::turn_on() {
  // A call stack must follow the calls and returns of the skid too, or it would drift for good.
  const bool freeze = switches_.freeze_lbr && !is_call_stack();
  cpu_.write(msr::debug_control, cpu_.read(msr::debug_control) | DebugControl::lbr.mask() |
                                     DebugControl::freeze_lbr.when(freeze));
}

void LbrDriver::start() {
  restarted_ = std::exchange(pmu_has_run_, true);
  if (!in_use()) return;
  if (pmu_.traits.lbr_select) cpu_.write(msr::lbr_select, config_ & switches_.lbr_select_mask);
  turn_on();
}

void LbrDriver::stop() {
  if (!in_use()) return;
  cpu_.write(msr::debug_control, cpu_.read(msr::debug_control) &
                                     ~(DebugControl::lbr.mask() | DebugControl::freeze_lbr.mask()));
}

void LbrDriver::restart_after_pmi() {
  restarted_ = false;
  if (in_use() && pmu_.perfmon < 4) turn_on();
}

bool LbrDriver::may_be_live() const {
  return (restarted_ || is_call_stack()) && !arch::x86::LbrSelect::kernel.in(config_);
}

LbrStack LbrDriver::read() {
  if (!in_use()) return {};
  const std::uint64_t control = may_be_live() ? cpu_.read(msr::debug_control) : 0;
  if (!DebugControl::lbr.in(control)) return read_entries();
  cpu_.write(msr::debug_control, control & ~DebugControl::lbr.mask());
  LbrStack stack = read_entries();
  cpu_.write(msr::debug_control, control);
  return stack;
}

LbrStack LbrDriver::read_entries() {
  LbrStack stack;
  cpu_.call(routine::read_lbr, [&] {
    const unsigned depth = pmu_.traits.lbr_depth;
    const bool wants_info = pmu_.lbr_format == LbrFormat::info && !lbr_no_info.in(config_);
    const auto tos = static_cast<unsigned>(cpu_.read(msr::lbr_tos));
    for (unsigned age = 0; age < depth; ++age) {
      const unsigned entry = (tos - age) % depth;
      const auto origin = cpu_.lbr_origin(entry);
      const std::uint64_t from = cpu_.read(pmu_.traits.lbr_from + entry);
      if (from == 0 && is_call_stack()) break;
      const std::uint64_t to = cpu_.read(pmu_.traits.lbr_to + entry);
      const std::uint64_t info = wants_info ? cpu_.read(msr::lbr_info0 + entry) : 0;
      if (from == 0 && to == 0) continue;
      BranchRecord branch{.from = static_cast<Address>(
                              arch::sign_extend(from, LbrFormat::from_width(pmu_.lbr_format))),
                          .to = to,
                          .mispredicted = LbrFormat::mispredicted.in(
                              LbrFormat::has_flags_in_from(pmu_.lbr_format) ? from : info),
                          .cycles = static_cast<std::uint16_t>(LbrFormat::cycles.of(info))};
      branch.predicted =
          (wants_info || LbrFormat::has_flags_in_from(pmu_.lbr_format)) && !branch.mispredicted;
      stack.push_back({branch, origin});
    }
  });
  return stack;
}

std::vector<BranchRecord> LbrDriver::filtered(const LbrStack& stack, const Event& event) const {
  std::vector<BranchRecord> branches;
  if (!event.request.branches) return branches;
  const BranchFilter filter = lbr_filter(pmu_, event).value();
  for (const LbrEntry& entry : stack) {
    if (keeps(filter, entry.origin)) branches.push_back(entry.branch);
  }
  return branches;
}

}  // namespace pmusim::driver::x86
