#include "pmu/x86/x86_backend.hpp"

#include <algorithm>

#include "pmu/x86/lbr_filter.hpp"

namespace pmusim::driver::x86 {

using arch::x86::EventSelect;
using text::cat;
using text::hex;

X86Backend::X86Backend(BackendContext context, const Features& pmu)
    : context_(std::move(context)),
      cpu_(context_.cpu),
      pmu_(pmu),
      planner_(pmu_, context_.switches),
      catalog_(pmu.traits) {}

std::optional<Refusal> X86Backend::admit_precise(Event& event) const {
  constexpr std::uint64_t cycles = 0x003c;
  const Traits& traits = pmu_.traits;
  if (traits.precise.empty())
    return Refusal{Errno::not_supported, cat(traits.name, " has no PEBS")};
  const unsigned level = event.modifiers().precise;
  if (level > traits.most_precise)
    return Refusal{Errno::not_supported, cat(traits.name, " has no :", std::string(level, 'p'))};
  if (!event.is_sampling()) return Refusal{Errno::invalid, ":p and :pp need a period"};
  std::uint64_t& code = event.encoding.code;
  const std::uint64_t stand_in = level == 3 ? traits.unbiased_cycles : traits.precise_cycles;
  if (code == cycles && stand_in != 0) code = stand_in;
  if (planner_.precise_counters(event) != 0) return std::nullopt;
  return Refusal{Errno::invalid, cat("PEBS on ", traits.name, " cannot sample event ", hex(code))};
}

const PeriodFloor* X86Backend::period_floor(const Event& event) const {
  for (const PeriodFloor& floor : pmu_.traits.period_floors) {
    if (event.modifiers().precise >= floor.precise &&
        pmu_.traits.fits(floor.events, event.encoding.code))
      return &floor;
  }
  return nullptr;
}

std::optional<Refusal> X86Backend::admit(Event& event) const {
  const Traits& traits = pmu_.traits;
  if (event.modifiers().precise != 0) {
    if (auto refusal = admit_precise(event)) return refusal;
  }
  if (auto refusal = check_lbr_use(pmu_, event)) return refusal;

  const auto [code, extra] = event.encoding;
  if (EventSelect::any_thread.in(code) && pmu_.perfmon < 3) {
    return Refusal{Errno::invalid, cat(traits.name, " has no AnyThread bit")};
  }
  const bool offcore = traits.is_offcore(code);
  if (const std::uint64_t valid = offcore ? traits.offcore_bits : 0xffff; (extra & ~valid) != 0) {
    return Refusal{Errno::invalid,
                   cat("its ", offcore ? "offcore" : "ldlat", " value, ", hex(extra),
                       ", has bits outside ", traits.name, "'s mask, ", hex(valid))};
  }
  if (const PeriodFloor* floor = period_floor(event);
      floor != nullptr && event.is_sampling() && event.request.period < floor->least) {
    return Refusal{Errno::invalid,
                   cat("on ", traits.name, " its period must be at least ", floor->least)};
  }
  return std::nullopt;
}

std::string X86Backend::explain_slot(const Event& event, Events all) const {
  std::string reason = planner_.explain_slot(event, all);
  if (!pmu_.traits.is_offcore(event.encoding.code)) return reason;
  return cat(reason, "; its filter, ", hex(event.encoding.extra), ", is in MSR_OFFCORE_RSP_",
             planner_.offcore_register(event.slot->code));
}

std::string X86Backend::explain_code(const Event& event) const {
  return cat("it moves to MSR_OFFCORE_RSP_", planner_.offcore_register(event.slot->code),
             ", which has its value already or is the one still free");
}

std::uint64_t X86Backend::peek_uncounted(const Event& event) const {
  if (!is_active(event)) return 0;
  return (cpu_.peek(counter_register(event.slot->counter)) - event.previous) & pmu_.counter_mask();
}

std::uint64_t X86Backend::select_for(const Event& event) {
  const Modifiers& modifiers = event.modifiers();
  // A precise event interrupts through its records. Any other must, or a wrap would be missed.
  return event.slot->code | EventSelect::user.when(modifiers.user) |
         EventSelect::kernel.when(modifiers.kernel) |
         EventSelect::interrupt.when(modifiers.precise == 0);
}

std::uint64_t X86Backend::longest_period() const {
  // Half the range, so that a counter that runs on after its wrap cannot pass its preset.
  return arch::low_bits(pmu_.full_width_writes ? pmu_.width - 1 : 31);
}

std::uint64_t X86Backend::update(Event& event) {
  // Outside the handler only inactive events are updated, so no PMI can change `previous` here.
  const std::uint64_t value = cpu_.read(counter_register(event.slot->counter));
  event.add((value - event.previous) & pmu_.counter_mask());
  event.previous = value;
  return value;
}

bool X86Backend::reload(Event& event) {
  const bool period_ended = event.renew_period();
  const PeriodFloor* floor = period_floor(event);
  const std::uint64_t wanted =
      event.is_sampling() ? static_cast<std::uint64_t>(event.left) : longest_period();
  std::uint64_t preset =
      std::clamp<std::uint64_t>(wanted, floor != nullptr ? floor->least : 2, longest_period());
  if (floor != nullptr) preset -= preset % floor->multiple;
  event.previous = (0 - preset) & pmu_.counter_mask();
  cpu_.write(counter_register(event.slot->counter), event.previous);
  return period_ended;
}

void X86Backend::expect_empty_pmis(unsigned count, unsigned most) {
  empty_pmis_expected_ = std::min(empty_pmis_expected_ + count, most);
}

void X86Backend::claim(unsigned causes, unsigned most_on_their_way) {
  if (causes == 0 && empty_pmis_expected_ == 0) return;
  if (causes == 0) {
    --empty_pmis_expected_;
  } else {
    expect_empty_pmis(causes - 1, most_on_their_way);
  }
  cpu_.claim();
}

}  // namespace pmusim::driver::x86
