#include "pmu/x86/lbr_filter.hpp"

#include <algorithm>

namespace pmusim::driver::x86 {
namespace {

using arch::x86::LbrSelect;
using enum BranchWord;

struct KindWord {
  BranchWord word;
  std::uint64_t wanted;
  std::uint64_t wanted_by_wide_masks;
};
constexpr std::array<KindWord, 8> kind_words{{{any, 0x1fc, 0x1fc},
                                              {any_call, 0x118, 0x1d8},
                                              {any_ret, 0x120, 0x1e0},
                                              {call, 0x008, 0x008},
                                              {ind_call, 0x010, 0x050},
                                              {ind_jmp, 0x040, 0x040},
                                              {cond, 0x004, 0x004},
                                              {call_stack, 0x038, 0x038}}};

std::ptrdiff_t count_kinds(const BranchFilter& filter) {
  return std::count_if(kind_words.begin(), kind_words.end(),
                       [&](const KindWord& kind) { return filter.has(kind.word); });
}

bool keeps_kind(const BranchFilter& filter, const arch::BranchOrigin& origin) {
  if (filter.has(any) || filter.has(call_stack)) return true;
  switch (origin.kind) {
    case BranchKind::cond:
      return filter.has(cond);
    case BranchKind::ind_jump:
      return filter.has(ind_jmp);
    case BranchKind::call:
      return filter.has(any_call) || filter.has(call);
    case BranchKind::ind_call:
      return filter.has(any_call) || filter.has(ind_call);
    case BranchKind::ret:
      return filter.has(any_ret);
    case BranchKind::far:
      return origin.to_mode == Mode::kernel
                 ? filter.has(any_call)
                 : origin.from_mode == Mode::kernel && filter.has(any_ret);
    case BranchKind::jump:
      break;
  }
  return false;
}

}  // namespace

bool needs_fix_up(const Features& pmu, const Event& event) {
  return event.modifiers().precise > 1 && pmu.pebs_format < 2;
}

std::optional<BranchFilter> lbr_filter(const Features& pmu, const Event& event) {
  if (!event.request.branches && !needs_fix_up(pmu, event)) return std::nullopt;
  BranchFilter filter = event.request.branches.value_or(BranchFilter{});
  if (count_kinds(filter) == 0) filter.add(any);
  if (!filter.has(u) && !filter.has(k)) {
    if (event.modifiers().user) filter.add(u);
    if (event.modifiers().kernel) filter.add(k);
  }
  return filter;
}

std::optional<Refusal> check_lbr_use(const Features& pmu, const Event& event) {
  const auto filter = lbr_filter(pmu, event);
  if (!filter) return std::nullopt;
  if (pmu.lbr == LbrKind::none)
    return Refusal{Errno::not_supported, text::cat(pmu.traits.name, " has no LBR")};
  if (filter->has(call_stack) && !pmu.traits.lbr_call_stack) {
    return Refusal{Errno::not_supported,
                   text::cat(pmu.traits.name, "'s LBR has no call-stack mode")};
  }
  if (filter->has(call_stack) && count_kinds(*filter) > 1) {
    return Refusal{Errno::invalid, "call_stack cannot go with another kind of branch"};
  }
  if (pmu.lbr == LbrKind::amd && (filter->has(no_flags) || filter->has(no_cycles)))
    return Refusal{Errno::not_supported,
                   text::cat(pmu.traits.name, "'s LBR takes neither no_flags nor no_cycles")};
  if (pmu.lbr == LbrKind::amd && !event.is_sampling())
    return Refusal{Errno::invalid, text::cat("on ", pmu.traits.name, ", branches need a period")};
  if (!filter->has(any) && !pmu.decodes_branches &&
      (!pmu.traits.lbr_select || pmu.traits.lbr_wide_masks)) {
    return Refusal{Errno::not_supported,
                   text::cat(pmu.traits.name,
                             "'s LBR cannot pick kinds of branch by itself, and the driver cannot "
                             "decode them on this platform")};
  }
  const bool sees_every_branch = filter->has(any) && count_kinds(*filter) == 1 &&
                                 filter->has(u) == event.modifiers().user &&
                                 filter->has(k) == event.modifiers().kernel;
  if (needs_fix_up(pmu, event) && !sees_every_branch) {
    return Refusal{
        Errno::not_supported,
        text::cat("on ", pmu.traits.name,
                  ", :pp needs the LBR to record any branch in exactly the event's modes")};
  }
  return std::nullopt;
}

std::uint64_t lbr_config(const Features& pmu, const BranchFilter& filter) {
  std::uint64_t wanted =
      LbrSelect::user.when(filter.has(u)) | LbrSelect::kernel.when(filter.has(k));
  for (const KindWord& kind : kind_words) {
    if (filter.has(kind.word))
      wanted |= pmu.traits.lbr_wide_masks ? kind.wanted_by_wide_masks : kind.wanted;
  }
  const bool no_info =
      filter.has(no_flags) && filter.has(no_cycles) && pmu.lbr_format == arch::x86::LbrFormat::info;
  return (wanted ^ LbrSelect::filter.mask()) | LbrSelect::call_stack.when(filter.has(call_stack)) |
         lbr_no_info.when(no_info);
}

std::uint64_t arch_lbr_control(std::uint64_t config) {
  using arch::x86::ArchLbrControl;
  std::uint64_t control = ArchLbrControl::call_stack.when(LbrSelect::call_stack.in(config));
  for (const Mode mode : {Mode::user, Mode::kernel})
    control |= ArchLbrControl::keeping(mode).when(!LbrSelect::dropping(mode).in(config));
  for (unsigned index = 0; index < ArchLbrControl::kinds.width; ++index) {
    const auto kind = static_cast<BranchKind>(index);
    control |= ArchLbrControl::keeping(kind).when(!LbrSelect::dropping(kind).in(config));
  }
  return control;
}

bool keeps(const BranchFilter& filter, const LbrEntry& entry) {
  // The core knows nothing of a restored call stack, nor of what only a PEBS record still holds.
  if (!entry.origin && filter.has(call_stack)) return true;
  const arch::BranchOrigin origin = entry.origin.value_or(arch::BranchOrigin{
      entry.kind.value_or(BranchKind::far), mode_at(entry.branch.from), mode_at(entry.branch.to)});
  if (!filter.has(origin.to_mode == Mode::user ? u : k)) return false;
  // A kernel address must not reach someone who did not ask for the kernel.
  if (origin.from_mode == Mode::kernel && !filter.has(k)) return false;
  // Of an unknown kind, we take the word of the hardware's filter.
  return (!entry.origin && !entry.kind) || keeps_kind(filter, origin);
}

}  // namespace pmusim::driver::x86
