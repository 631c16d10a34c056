#include "model/observe/waveform/highlights.hpp"

#include <algorithm>

#include "model/arch/text.hpp"

namespace pmusim::model::waveform {
namespace {

/// GTKWave has 26 named markers in all.
constexpr std::size_t most_failures = 4, most_warnings = 8, most_decisions = 13;
constexpr std::size_t most_beats = 1 << 18;
/// So few cycles leave room for a counter's value in each.
constexpr Cycle narrowest_view = 10;

/// Names that would be drawn over each other become one, on the first of their markers.
void merge_names(View& view) {
  constexpr Cycle characters_across = 150;
  std::vector<Marker>& markers = view.markers;
  std::stable_sort(markers.begin(), markers.end(),
                   [](const Marker& a, const Marker& b) { return a.cycle < b.cycle; });
  std::vector<Marker> kept;
  for (Marker& marker : markers) {
    const auto room = [&] {
      return (view.last - view.first) * (kept.back().name.size() + marker.name.size() + 4) / 2 /
             characters_across;
    };
    if (kept.empty() || marker.cycle - kept.back().cycle > room()) {
      kept.push_back(std::move(marker));
    } else if (kept.back().name.find(marker.name) == std::string::npos) {
      kept.back().name += ", " + marker.name;
    }
  }
  markers = std::move(kept);
}

}  // namespace

void Highlights::note(Cycle cycle, const Happening& happening) {
  if (beats_.size() < most_beats && (beats_.empty() || beats_.back() != cycle))
    beats_.push_back(cycle);
  if (std::holds_alternative<happening::PmiRaised>(happening)) {
    if (!first_pmi_) first_pmi_ = cycle;
  } else if (const auto* failure = std::get_if<happening::Failure>(&happening)) {
    if (failures_.size() < most_failures)
      failures_.push_back({cycle, "failure: " + text::printable(failure->message, 70)});
  } else if (const auto* decision = std::get_if<arch::Decision>(&happening)) {
    note_decision(cycle, *decision);
  }
}

void Highlights::note_decision(Cycle cycle, const arch::Decision& decision) {
  using Kind = arch::Decision::Kind;
  const auto mark = [&](std::string_view who, std::string_view what) {
    if (decisions_.size() < most_decisions)
      decisions_.push_back({cycle, text::cat(text::printable(who, 24), what)});
  };
  if (decision.kind == Kind::wait || decision.kind == Kind::refuse) {
    if (!first_clash_) first_clash_ = cycle;
    mark(decision.event, decision.kind == Kind::wait ? " waits" : " refused");
  } else if (decision.kind == Kind::rotate || decision.kind == Kind::switch_task) {
    if (first_clash_ && turns_.size() < 2) turns_.push_back(cycle);
    mark("", decision.kind == Kind::rotate ? "rotation" : "task switch");
  } else if (decision.kind == Kind::throttle) {
    mark(decision.event, " throttled");
  }
}

/// Takes in up to so many beats on each side, but no pause so long that it would squeeze the rest.
View Highlights::around(Cycle focus, std::size_t before, std::size_t after, Cycle start,
                        Cycle end) const {
  constexpr Cycle longest_pause = 8, longest_first_pause = 2000;
  View view{focus, focus, focus};
  const auto fits = [&](Cycle pause) {
    const Cycle shown = view.last - view.first;
    return pause <= (shown < narrowest_view ? longest_first_pause : shown * longest_pause);
  };
  for (auto beat = std::upper_bound(beats_.begin(), beats_.end(), focus); after > 0; --after) {
    const Cycle next = beat != beats_.end() ? *beat++ : end;
    if (!fits(next - view.last)) break;
    view.last = next;
  }
  for (auto beat = std::lower_bound(beats_.begin(), beats_.end(), focus); before > 0; --before) {
    const Cycle next = beat != beats_.begin() ? *--beat : start;
    if (!fits(view.first - next)) break;
    view.first = next;
  }
  return view;
}

/// Two turns, with the cursor in the longest stretch of the first, where the driver has finished.
View Highlights::of_clash(Cycle clash, Cycle end) const {
  const Cycle first_turn = turns_.empty() ? end : turns_.front();
  View view{clash, turns_.size() < 2 ? end : turns_.back(), clash};
  if (!turns_.empty())
    view.last = std::min(view.last, first_turn + 3 * (first_turn - clash) + narrowest_view);
  Cycle longest = 0;
  for (auto beat = std::lower_bound(beats_.begin(), beats_.end(), clash);
       beat != beats_.end() && *beat < first_turn; ++beat) {
    const Cycle pause = (beat + 1 != beats_.end() ? *(beat + 1) : end) - *beat;
    if (pause <= longest) continue;
    longest = pause;
    view.cursor = *beat + pause / 2;
  }
  return view;
}

View Highlights::view(const std::vector<Warning>& warnings, Cycle start, Cycle end) const {
  std::vector<Marker> markers = failures_;
  for (const Warning& warning : warnings) {
    if (warning.cycle >= start && markers.size() < failures_.size() + most_warnings)
      markers.push_back({warning.cycle, warning.kind});
  }

  View view;
  if (!failures_.empty()) {
    view = around(failures_.front().cycle, 10, 0, start, end);
    view.last += std::max(view.last - view.first, narrowest_view) / 4;
  } else if (!markers.empty()) {
    view = around(markers.front().cycle, 2, 8, start, end);
  } else if (first_clash_ && *first_clash_ <= first_pmi_.value_or(never)) {
    view = of_clash(*first_clash_, end);
  } else if (first_pmi_) {
    // An ideal handler takes no time, and the next beat is then a whole period away.
    view = around(*first_pmi_, 0, 10, start, end);
  } else {
    view = {start, end, end};
  }

  const Cycle width = std::max(view.last - view.first, narrowest_view);
  const Cycle margin = width / 10 + (width - (view.last - view.first)) / 3;
  view.first -= std::min(margin, view.first - start);
  view.last = view.first + width + width / 7;
  // GTKWave falls back to time 0 if its screen, which is a little wider, would pass the end.
  const Cycle screen = (view.last - view.first) * 51 / 50 + 6;
  if (!has_failure() && view.first + screen > end) {
    const Cycle shift = std::min(view.first + screen - end, view.first - start);
    view.first -= shift;
    view.last -= shift;
  }

  if (first_pmi_) markers.push_back({*first_pmi_, "first PMI"});
  markers.insert(markers.end(), decisions_.begin(), decisions_.end());
  view.markers = std::move(markers);
  merge_names(view);
  return view;
}

}  // namespace pmusim::model::waveform
