#include "model/x86/lbr.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/arch/names.hpp"
#include "model/arch/text.hpp"
#include "model/observe/warning_kinds.hpp"

namespace pmusim::model::x86 {

using arch::x86::DebugControl;
using arch::x86::Global;
using arch::x86::LbrFormat;
using arch::x86::LbrSelect;
namespace msr = arch::x86::msr;

constexpr std::string_view clear_lbr_frz = "write bit 58 to IA32_PERF_GLOBAL_OVF_CTRL";

Lbr::Lbr(const sc_core::sc_module_name& name, const Chip& chip, RegisterBank& msrs,
         GlobalControl& global, Environment& environment)
    : sc_module(name),
      chip_(chip),
      global_(global),
      environment_(environment),
      format_(chip.lbr_format),
      entries_(chip.lbr_depth) {
  msrs.attach(
      msr::debug_control, [this] { return debug_control_; },
      [this](std::uint64_t value) { write_debug_control(value); });
  msrs.attach_storage(msr::lbr_select, select_);
  msrs.attach(
      msr::lbr_tos, [this] { return tos_; }, [this](std::uint64_t value) { tos_ = wrap(value); });
  for (unsigned n = 0; n < chip.lbr_depth; ++n) {
    attach_entry(msrs, chip.lbr_from + n, n, &Entry::from);
    attach_entry(msrs, chip.lbr_to + n, n, &Entry::to);
    attach_entry(msrs, msr::lbr_info0 + n, n, &Entry::info);
  }
}

void Lbr::attach_entry(RegisterBank& msrs, RegisterNumber number, unsigned index,
                       std::uint64_t Entry::*word) {
  Entry& entry = entries_[index];
  msrs.attach(
      number, [&value = entry.*word] { return value; },
      [this, &entry, word](std::uint64_t value) {
        ++version_;
        entry.*word = value;
        entry.origin.reset();
      });
  msrs.watch_reads(number, [this] { on_entry_read(); });
}

void Lbr::write_debug_control(std::uint64_t value) {
  const bool was_on = DebugControl::lbr.in(std::exchange(debug_control_, value));
  live_read_reported_ = false;
  const bool on = DebugControl::lbr.in(value);
  if (stopped_by_pmi_ || (!on && Global::lbr_frozen.in(global_.status()))) {
    environment_.journal.add(happening::Thaw{Unit::lbr, on});
  }
  stopped_by_pmi_ = stopped_by_pmi_ && !on;
  if (on && !was_on && Global::lbr_frozen.in(global_.status())) {
    environment_.journal.add(
        happening::Freeze{Unit::lbr, "it was turned on with LBR_FRZ still set", clear_lbr_frz});
  }
}

void Lbr::on_entry_read() {
  // The reader runs in the kernel, so a filter that drops kernel branches holds the ring still.
  const bool live = is_recording() && !LbrSelect::kernel.in(select_);
  if (std::exchange(live_read_reported_, live) || !live) return;
  environment_.journal.add(happening::Hazard{
      warning_kind::live_lbr_read,
      text::cat("In cycle ", environment_.now(),
                ", an LBR entry was read while the LBR was still recording kernel branches, so the "
                "reader's own can overwrite it. Set FREEZE_LBRS_ON_PMI, or clear IA32_DEBUGCTL bit "
                "0 before reading.")});
}

void Lbr::record(const Span& span, Cycle cycles) {
  if (!is_recording() || LbrSelect::dropping(span.to_mode).in(select_)) return;
  const std::uint64_t select = select_;
  const std::uint64_t address_bits = arch::low_bits(LbrFormat::from_width(format_));
  const std::uint64_t from_flag =
      LbrFormat::mispredicted.when(LbrFormat::has_flags_in_from(format_));
  const std::uint64_t info_bits = format_ == LbrFormat::info ? ~std::uint64_t{0} : 0;
  const Cycle origin = environment_.now() + 1 - span.position;

  const auto passes = [select](const BatchBranch& branch) {
    const bool wanted = !LbrSelect::dropping(branch.kind).in(select);
    return branch.taken && wanted;
  };

  std::span<const BatchBranch> branches = span.branches_within(cycles);
  if (branches.size() > entries_.size() && !LbrSelect::call_stack.in(select)) {
    // Records that will be overwritten only turn the ring. The last of them also starts the clock.
    auto first = branches.end();
    for (std::size_t kept = 0; kept <= entries_.size() && first != branches.begin();) {
      kept += passes(*--first);
    }
    const auto add = [&](std::uint64_t sum, const BatchBranch& branch) {
      return sum + passes(branch);
    };
    const std::uint64_t overwritten =
        std::accumulate(branches.begin(), first, std::uint64_t{0}, add);
    records_ += overwritten;
    tos_ = wrap(tos_ + overwritten);
    branches = {first, branches.end()};
  }
  for (const BatchBranch& branch : branches) {
    if (!passes(branch)) continue;
    ++version_;
    if (LbrSelect::call_stack.in(select)) {
      if (branch.kind == BranchKind::ret) {
        entries_[tos_] = {};
        tos_ = wrap(tos_ - 1);
        continue;
      }
      // A call to the next instruction only fetches its address, and never returns.
      if (branch.kind == BranchKind::call && branch.to == branch.from + branch.length) continue;
    }
    const Cycle now = origin + branch.cycle;
    const Cycle elapsed =
        std::min(now - std::exchange(last_record_, now), LbrFormat::cycles.mask());
    const std::uint64_t mispredicted = LbrFormat::mispredicted.when(branch.mispredicted);
    ++records_;
    tos_ = wrap(tos_ + 1);
    entries_[tos_] = {.from = (branch.from & address_bits) | (mispredicted & from_flag),
                      .to = branch.to,
                      .info = (mispredicted | elapsed) & info_bits,
                      .origin = arch::BranchOrigin{branch.kind, span.mode, span.to_mode}};
  }
}

void Lbr::freeze() {
  const bool was_recording = is_recording();
  live_read_reported_ = false;
  if (chip_.perfmon >= 4) {
    global_.set_status(Global::lbr_frozen.mask());
  } else {
    debug_control_ &= ~DebugControl::lbr.mask();
    stopped_by_pmi_ = stopped_by_pmi_ || was_recording;
  }
  if (!was_recording) return;
  environment_.journal.add(chip_.perfmon >= 4
                               ? happening::Freeze{Unit::lbr, "LBR_FRZ is set", clear_lbr_frz}
                               : happening::Freeze{Unit::lbr, "IA32_DEBUGCTL bit 0 is cleared",
                                                   "set IA32_DEBUGCTL bit 0 again"});
}

std::optional<arch::BranchOrigin> Lbr::origin(unsigned entry) const {
  return entry < entries_.size() ? entries_[entry].origin : std::nullopt;
}

void Lbr::reset() {
  debug_control_ = select_ = tos_ = 0;
  std::fill(entries_.begin(), entries_.end(), Entry{});
  ++version_;
  last_record_ = environment_.now();
  stopped_by_pmi_ = live_read_reported_ = false;
}

void Lbr::expose(LoopState& state) {
  exposed_tos_ = tos_;
  exposed_records_ = records_;
  if (!is_recording()) return;
  state.growing(tos_, LoopState::unbounded, entries_.size() - 1);
  state.growing(records_);
  state.timestamp(last_record_);
  if (!LbrSelect::call_stack.in(select_)) return;
  // Returns uncover older entries, so a stack must look the same from its top after each iteration.
  for (std::uint64_t age = 0; age < entries_.size(); ++age) {
    const Entry& entry = entries_[wrap(tos_ - age)];
    state.recurring(entry.from);
    state.recurring(entry.to);
    state.recurring(entry.info);
    state.recurring(!entry.origin ? never
                                  : static_cast<unsigned>(entry.origin->kind) << 2 |
                                        static_cast<unsigned>(entry.origin->from_mode) << 1 |
                                        static_cast<unsigned>(entry.origin->to_mode));
  }
}

void Lbr::on_iterations_skipped(std::uint64_t times) {
  // Each has added the same records as the iteration that ran, whose own are the newest in the
  // ring.
  const std::uint64_t added = LbrSelect::call_stack.in(select_) ? 0 : records_ - exposed_records_;
  if (added == 0 && tos_ == exposed_tos_) return;
  const std::vector<Entry> before = entries_;
  for (std::uint64_t age = 0; age < entries_.size(); ++age) {
    const std::uint64_t age_before = age < added ? age % (added / times) : age - added;
    entries_[wrap(tos_ - age)] = before[wrap(exposed_tos_ - age_before)];
  }
  ++version_;
}

UnitView Lbr::view() const {
  const char* const state = is_recording()                                            ? "recording"
                            : stopped_by_pmi_ || DebugControl::lbr.in(debug_control_) ? "frozen"
                                                                                      : "off";
  UnitView view{"lbr", {text::cat("LBR is ", state, "; TOS is ", tos_, "; newest first:")}};
  for (std::uint64_t age = 0; age < entries_.size(); ++age) {
    const Entry& entry = entries_[wrap(tos_ - age)];
    if (entry.from == 0 && entry.to == 0) continue;
    const auto from = arch::sign_extend(entry.from, LbrFormat::from_width(format_));
    const std::uint64_t flags = LbrFormat::has_flags_in_from(format_) ? entry.from : entry.info;
    view.lines.push_back(text::cat(
        text::right_aligned(std::to_string(wrap(tos_ - age)), 4), "  ",
        text::hex(static_cast<std::uint64_t>(from)), " -> ", text::hex(entry.to),
        entry.origin ? text::cat("  ", arch::name_of(entry.origin->kind)) : "",
        LbrFormat::mispredicted.in(flags) ? "  mispredicted" : "",
        format_ == LbrFormat::info
            ? text::cat("  after ", text::counted(LbrFormat::cycles.of(entry.info), "cycle"))
            : ""));
  }
  if (view.lines.size() == 1) view.lines.emplace_back("  every entry is empty");
  return view;
}

void Lbr::add_probes(Probes& probes) const {
  probes.push_back({"pmu.lbr", "DEBUGCTL", &debug_control_, {0, 16}});
  probes.push_back({"pmu.lbr", "enabled", &debug_control_, DebugControl::lbr, "LBR"});
  if (chip_.lbr_select_bits != 0) probes.push_back({"pmu.lbr", "LBR_SELECT", &select_, {0, 10}});
  probes.push_back({"pmu.lbr", "TOS", &tos_, {0, 5}, "LBR", true});
  for (unsigned n = 0; n < entries_.size(); ++n) {
    const std::string_view group = n == 1 ? "LBR" : "";  // The first that a branch fills.
    const auto add = [&](const char* name, const std::uint64_t& word, std::string_view shown_in) {
      probes.push_back({.scope = "pmu.lbr",
                        .name = text::cat(name, n),
                        .word = &word,
                        .group = shown_in,
                        .version = &version_});
    };
    add("from", entries_[n].from, group);
    add("to", entries_[n].to, group);
    if (format_ == LbrFormat::info) add("info", entries_[n].info, "");
  }
}

}  // namespace pmusim::model::x86
