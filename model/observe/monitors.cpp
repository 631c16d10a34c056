#include "model/observe/monitors.hpp"

#include <algorithm>
#include <utility>

#include "model/arch/text.hpp"
#include "model/observe/warning_kinds.hpp"

namespace pmusim::model {
namespace {

using text::cat;

Warning warning(std::string_view kind, Cycle cycle, std::string message) {
  return {std::string(kind), cycle, std::move(message)};
}

Warning lost_pmi(const std::string& cause, Cycle cycle) {
  return warning(warning_kind::lost_pmi, cycle,
                 cat(cause,
                     " while LVTPC was masked, so its PMI was lost, and nobody has "
                     "served the overflow since. Unmask LVTPC before counting starts, "
                     "and again in every handler."));
}

}  // namespace

Monitors::Monitors(const PmuDescription& cpu, const Environment& environment)
    : cpu_(cpu), environment_(environment), counters_(cpu.counters.size()) {}

void Monitors::mute(std::string_view kind) { muted_.push_back(warning_kind::named(kind)); }

bool Monitors::is_muted(std::string_view kind) const {
  return std::find(muted_.begin(), muted_.end(), kind) != muted_.end();
}

void Monitors::reset() {
  warnings_ = warnings();
  seen_.clear();
  counters_.assign(counters_.size(), {});
  frozen_ = {};
  handling_since_ = last_record_pmi_ = lost_record_pmi_ = std::nullopt;
  pmi_on_its_way_ = false;
}

void Monitors::on_happening(Cycle cycle, const Happening& happening) {
  using namespace happening;  // NOLINT(google-build-using-namespace)
  const Overloaded watcher{
      [&](const Access& access) { on_access(access); },
      [&](const Overflow& overflow) { on_overflow(cycle, overflow); },
      [&](const Acknowledge& acknowledge) { on_acknowledge(acknowledge.counter); },
      [&](const Freeze& freeze) {
        auto& frozen = frozen_[static_cast<std::size_t>(freeze.unit)];
        if (!frozen) frozen = Frozen{cycle, freeze};
      },
      [&](const Thaw& thaw) { on_thaw(thaw); },
      [&](const PebsRecord& record) {
        for (unsigned index = 0; index < counters_.size(); ++index) {
          if (arch::Flag{index}.in(record.counters)) counters_[index] = {};
        }
        if (record.interrupts) last_record_pmi_ = cycle;
      },
      [&](const PmiRaised&) { pmi_on_its_way_ = true; },
      [&](const PmiLost& lost) { on_lost(lost.requested); },
      [&](const PmiTaken&) { on_taken(cycle); },
      [&](const PmiClaimed&) {
        claimed_ = true;
        lost_record_pmi_.reset();
      },
      [&](const PmiReturned&) { on_returned(); },
      [&](const Hazard& hazard) { warn(warning(hazard.kind, cycle, hazard.message)); },
      [&](const arch::Decision& decision) {
        if (decision.kind != arch::Decision::Kind::give_up) return;
        warn(warning(warning_kind::handler_gave_up, cycle, decision.text));
      },
      [](const auto&) {}};
  std::visit(watcher, happening);
}

void Monitors::on_access(const happening::Access& access) {
  if (!access.counter || access.faulted) return;
  CounterWatch& watch = counters_[*access.counter];
  watch.unseen_wrap.reset();
  watch.wrap_reported = false;
  if (access.write && std::exchange(watch.overflowed, false)) claimed_ = true;
}

void Monitors::on_overflow(Cycle cycle, const happening::Overflow& overflow) {
  CounterWatch& watch = counters_[overflow.counter];
  watch.overflowed = true;
  if (watch.unseen_wrap && !std::exchange(watch.wrap_reported, true)) {
    warn(warning(warning_kind::double_wrap, cycle,
                 cat(cpu_.counters[overflow.counter], " overflowed in cycle ", *watch.unseen_wrap,
                     " and again in cycle ", cycle,
                     ", and software did not look in between, so a whole lap is missing from any "
                     "count. Read it more often, or turn its interrupt on.")));
  }
  watch.unseen_wrap = cycle;

  if (!overflow.interrupts) return;
  if (!watch.unserved) {
    watch.unserved = Unserved{.cycle = cycle};
  } else if (auto neglected = verdict(overflow.counter);
             neglected && !handling_since_ && !pmi_on_its_way_) {
    warn(std::move(*neglected));
    watch.unserved->reported = true;
  }
}

void Monitors::on_acknowledge(unsigned counter) {
  claimed_ = true;
  CounterWatch& watch = counters_[counter];
  watch.unserved.reset();
  watch.unseen_wrap.reset();
  watch.wrap_reported = false;
}

void Monitors::on_lost(Cycle cycle) {
  pmi_on_its_way_ = environment_.pending().count() != 0;
  if (last_record_pmi_ == cycle && !lost_record_pmi_) lost_record_pmi_ = cycle;
  for (CounterWatch& watch : counters_) {
    if (watch.unserved && watch.unserved->cycle == cycle) watch.unserved->lost = true;
  }
}

void Monitors::report_if_work_was_missed(Frozen& frozen) {
  const Cycle progress = environment_.workload_cycles();
  if (frozen.workload_cycles.value_or(progress) != progress &&
      !std::exchange(frozen.reported, true)) {
    warn(verdict(frozen));
  }
}

void Monitors::on_thaw(const happening::Thaw& thaw) {
  std::optional<Frozen>& frozen = frozen_[static_cast<std::size_t>(thaw.unit)];
  if (!frozen) return;
  if (!thaw.restarted) {
    if (handling_since_) return;  // Handlers stop things first, and are judged by how they end.
    report_if_work_was_missed(*frozen);
  }
  frozen.reset();
}

void Monitors::on_taken(Cycle cycle) {
  handling_since_ = cycle;
  pmi_on_its_way_ = environment_.pending().count() != 0;
  claimed_ = false;
  for (CounterWatch& watch : counters_) {
    if (watch.unserved) watch.unserved->in_this_handler = true;
  }
  for (auto& frozen : frozen_) {
    if (!frozen) continue;
    report_if_work_was_missed(*frozen);
    frozen->workload_cycles = environment_.workload_cycles();
  }
}

void Monitors::on_returned() {
  if (!claimed_ && handling_since_) {
    warn(warning(warning_kind::unclaimed_nmi, *handling_since_,
                 cat("The handler of the PMI taken in cycle ", *handling_since_,
                     " cleared no status bit and rewrote no counter that had overflowed, so a "
                     "kernel would report an unknown NMI. Serve the overflow, or claim a PMI that "
                     "an earlier handler has already served.")));
  }
  handling_since_.reset();
  for (CounterWatch& watch : counters_) {
    if (watch.unserved && watch.unserved->in_this_handler) watch.unserved->handled = true;
  }
}

std::optional<Warning> Monitors::verdict(unsigned counter) const {
  const std::optional<Unserved>& unserved = counters_[counter].unserved;
  if (!unserved || unserved->reported) return std::nullopt;
  const std::string overflow =
      cat(cpu_.counters[counter], " overflowed in cycle ", unserved->cycle);
  if (unserved->lost) return lost_pmi(overflow, unserved->cycle);
  if (!unserved->handled) return std::nullopt;
  return warning(warning_kind::unacknowledged_overflow, unserved->cycle,
                 cat(overflow,
                     ", and the handler returned without acknowledging that. Clear its "
                     "status bit or, on a CPU that has none, rewrite the counter."));
}

Warning Monitors::verdict(const Frozen& frozen) {
  return warning(warning_kind::left_frozen, frozen.cycle,
                 cat("A PMI froze the ", frozen.freeze.unit == Unit::lbr ? "LBR" : "counters",
                     " in cycle ", frozen.cycle, " (", frozen.freeze.how,
                     "), and software has not undone that, so nothing "
                     "later is recorded. In the handler, ",
                     frozen.freeze.undo, '.'));
}

void Monitors::warn(Warning warning) {
  if (++seen_[warning.kind] <= most_kept) warnings_.push_back(std::move(warning));
}

std::vector<Warning> Monitors::warnings() const {
  std::vector<Warning> all = warnings_;
  for (const auto& [kind, count] : seen_) {
    if (count <= most_kept) continue;
    const std::string_view wanted = kind;
    const auto last = std::find_if(all.rbegin(), all.rend(),
                                   [&](const Warning& kept) { return kept.kind == wanted; });
    last->message += cat(" (", text::grouped(count - most_kept), " more are not listed.)");
  }
  if (!handling_since_ && environment_.pending().count() == 0) {
    for (unsigned counter = 0; counter < counters_.size(); ++counter) {
      if (auto neglected = verdict(counter)) all.push_back(std::move(*neglected));
    }
    if (const auto cycle = lost_record_pmi_) {
      all.push_back(
          lost_pmi(cat("The PEBS buffer reached its threshold in cycle ", *cycle), *cycle));
    }
    for (const auto& frozen : frozen_) {
      if (frozen && !frozen->reported) all.push_back(verdict(*frozen));
    }
  }
  std::erase_if(all, [this](const Warning& each) { return is_muted(each.kind); });
  std::stable_sort(all.begin(), all.end(),
                   [](const Warning& a, const Warning& b) { return a.cycle < b.cycle; });
  return all;
}

}  // namespace pmusim::model
