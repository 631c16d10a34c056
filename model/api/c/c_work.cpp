// The C interface's workload.
#include <algorithm>
#include <array>

#include "model/api/c/c_machine.hpp"

namespace {

using pmusim::Machine;
using pmusim::api::attempt;
using pmusim::api::mode_of;
using pmusim::api::not_null;
using pmusim::text::cat;

static_assert(PMUSIM_KERNEL == static_cast<int>(pmusim::Mode::kernel) &&
              PMUSIM_FAR == static_cast<int>(pmusim::BranchKind::far));

/// The handler may change the held signals, so the work in progress has its own copy.
void run_with_levels(pmusim_machine& handle, Machine& machine, pmusim::Work work) {
  std::array<pmusim::SignalLevel, 16> few;
  std::vector<pmusim::SignalLevel> many;
  if (handle.levels.size() <= few.size()) {
    work.signals = {few.begin(),
                    std::copy(handle.levels.begin(), handle.levels.end(), few.begin())};
  } else {
    work.signals = many = handle.levels;
  }
  machine.run(work);
}

}  // namespace

pmusim_status pmusim_set_signal(pmusim_machine* machine, const char* name, unsigned value) {
  return attempt(machine, [&](Machine& m) {
    const pmusim::Signal signal = m.signal(not_null(name, "name"));
    if (value > 255) throw std::invalid_argument(cat("a signal is 0 to 255, not ", value));
    std::erase_if(machine->levels, [&](const auto& level) { return level.signal == signal; });
    machine->levels.push_back({signal, static_cast<std::uint8_t>(value)});
  });
}

pmusim_status pmusim_run(pmusim_machine* machine, pmusim_mode mode, uint64_t cycles) {
  return attempt(machine, [&, mode = unsigned{mode}](Machine& m) {
    run_with_levels(*machine, m, {.cycles = cycles, .mode = mode_of(mode)});
  });
}

pmusim_status pmusim_branch(pmusim_machine* machine, pmusim_mode mode, pmusim_branch_kind kind,
                            uint64_t from, uint64_t to, bool mispredicted) {
  return attempt(machine, [&, mode = unsigned{mode}, kind = unsigned{kind}](Machine& m) {
    const pmusim::Branch branch{
        .kind = pmusim::api::kind_of(kind), .to = to, .mispredicted = mispredicted};
    run_with_levels(*machine, m, {.mode = mode_of(mode), .ip = from, .branch = branch});
  });
}

pmusim_status pmusim_halt(pmusim_machine* machine, uint64_t cycles) {
  return attempt(machine, [&](Machine& m) { m.halt(cycles); });
}

pmusim_status pmusim_run_work(pmusim_machine* machine, const pmusim_work* work) {
  return attempt(machine, [&](Machine& m) { m.run(pmusim::api::WorkFromC().convert(work)); });
}

pmusim_status pmusim_repeat(pmusim_machine* machine, uint64_t times, const pmusim_work* body,
                            size_t count) {
  return attempt(machine, [&](Machine& m) {
    std::list<pmusim::api::WorkFromC> owners;
    std::vector<pmusim::Work> pieces;
    for (const pmusim_work& piece : pmusim::api::list_of(body, count, "body"))
      pieces.push_back(owners.emplace_back().convert(&piece));
    m.repeat(times, pieces);
  });
}
