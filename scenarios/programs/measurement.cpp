#include "scenarios/programs/measurement.hpp"

#include <algorithm>
#include <map>

#include "model/arch/text.hpp"

namespace pmusim::program {

using text::cat;

Measurement::Measurement(model::System& system, driver::Driver& driver,
                         const std::vector<ListedEvent>& events, const Sampling& sampling)
    : Pipeline(system), system_(system), driver_(driver), sampling_(sampling) {
  std::map<std::size_t, std::vector<driver::EventRequest>> groups;
  for (const ListedEvent& listed : events) {
    MeasuredEvent& event = events_.emplace_back(MeasuredEvent{listed});
    event.unsupported = why_unsupported(event);
    if (event.unsupported) continue;
    groups[listed.group].push_back(request_for(event));
    if (listed.spec.modifiers.precise == 2) remember_code();
  }
  for (const auto& [number, group] : groups) {
    const auto plan = driver_.try_together(group);
    if (const auto* refusal = std::get_if<driver::Refusal>(&plan))
      throw EventsRefused(refusal->reason);
  }
}

std::optional<std::string> Measurement::why_unsupported(MeasuredEvent& event) {
  const driver::EventSpec& spec = event.listed.spec;
  if (is_software_event(spec)) return "it is the kernel's, and no kernel is simulated";
  const auto encoded = driver::find_catalog(system_.cpu().identity)->encode(spec);
  if (const auto* refusal = std::get_if<driver::Refusal>(&encoded)) return refusal->reason;
  event.encoding = std::get<driver::Encoding>(encoded);
  if (!spec.modifiers.user) return "the kernel's side of a program is not simulated";
  if (feed(system_.signals().intern(event.encoding.code).value_or(Signal::none))) {
    return std::nullopt;
  }
  return "a program feeds only cycles, instructions, uops, branches and branch misses";
}

driver::EventRequest Measurement::request_for(const MeasuredEvent& event) const {
  return {.name = event.listed.spec.text,
          .spec = event.listed.spec,
          .period = sampling_.period,
          .branches = sampling_.branches,
          .keep_samples = 0};
}

std::string Measurement::name_of(std::size_t event, std::size_t seat) const {
  return cat(events_[event].listed.spec.text, '#', seat * events_.size() + event);
}

std::vector<std::string> Measurement::open_events(ThreadId thread, std::size_t seat) {
  std::map<std::size_t, std::string> leaders;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].unsupported) continue;
    driver::EventRequest request = request_for(events_[index]);
    request.name = names.emplace_back(name_of(index, seat));
    request.task = std::to_string(thread);
    const auto [leader, leads] = leaders.try_emplace(events_[index].listed.group, request.name);
    if (!leads) request.leader = leader->second;
    if (hooks_.on_sample) {
      request.on_sample = [this, index, thread](const driver::Sample& sample) {
        hooks_.on_sample(index, thread, sample);
      };
    }
    if (const auto refusal = driver_.open(std::move(request))) {
      throw EventsRefused(cat(events_[index].listed.spec.text, " is refused: ", refusal->reason));
    }
  }
  return names;
}

void Measurement::on_thread(ThreadId thread) {
  Pipeline::on_thread(thread);
  driver_.switch_task(std::to_string(thread));
  auto seat = std::find(seats_.begin(), seats_.end(), thread);
  const bool is_new = seat == seats_.end();
  if (is_new) seat = std::find(seats_.begin(), seats_.end(), std::nullopt);
  running_seat_ = static_cast<std::size_t>(seat - seats_.begin());
  if (!is_new) return;

  seats_.resize(std::max(seats_.size(), running_seat_ + 1));
  seats_[running_seat_] = thread;
  if (hooks_.on_new_thread) hooks_.on_new_thread(process_, thread);
  const std::vector<std::string> names = open_events(thread, running_seat_);
  driver_.enable(names);
  const auto waits = [&](const std::string& name) { return driver_.find(name)->waiting; };
  if (!multiplexing_ && std::any_of(names.begin(), names.end(), waits)) {
    multiplexing_ = true;
    system_.core().set_timer(multiplexing_tick, [&driver = driver_] { driver.tick(); });
  }
}

void Measurement::close_events(std::size_t seat) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < events_.size(); ++index) {
    if (!events_[index].unsupported) names.push_back(name_of(index, seat));
  }
  driver_.close(names);
  for (std::size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].unsupported) continue;
    const driver::Reading reading = driver_.peek(*driver_.find(name_of(index, seat)));
    driver::Reading& total = events_[index].total;
    total.count += reading.count;
    total.enabled_cycles += reading.enabled_cycles;
    total.running_cycles += reading.running_cycles;
  }
  seats_[seat].reset();
}

void Measurement::on_thread_exit() {
  Pipeline::on_thread_exit();
  close_events(running_seat_);
}

void Measurement::on_mapping(const Mapping& mapping) {
  Pipeline::on_mapping(mapping);
  if (hooks_.on_mapping) hooks_.on_mapping(mapping);
}

void Measurement::on_end(const Ending& ending) {
  Pipeline::on_end(ending);
  for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
    if (seats_[seat]) close_events(seat);
  }
  ending_ = ending;
}

void Measurement::on_progress() {
  if (hooks_.on_progress) hooks_.on_progress();
}

}  // namespace pmusim::program
