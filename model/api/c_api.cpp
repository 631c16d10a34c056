#include <algorithm>
#include <new>

#include "model/api/c_machine.hpp"
#include "model/arch/text.hpp"

namespace {

using pmusim::Machine;
using pmusim::text::cat;

static_assert(PMUSIM_KERNEL == static_cast<int>(pmusim::Mode::kernel) &&
              PMUSIM_FAR == static_cast<int>(pmusim::BranchKind::far));

template <class Pointee>
Pointee* not_null(Pointee* pointer, std::string_view name) {
  if (pointer == nullptr) throw std::invalid_argument(cat(name, " must not be NULL"));
  return pointer;
}

/// C lets any integer pass for an enumerator.
template <class Enum>
Enum checked(unsigned value, Enum last, std::string_view type) {
  if (value <= static_cast<unsigned>(last)) return static_cast<Enum>(value);
  throw std::invalid_argument(cat(value, " is not a ", type));
}

pmusim::Mode mode_of(unsigned mode) { return checked(mode, pmusim::Mode::kernel, "pmusim_mode"); }

template <class Call>
pmusim_status attempt(pmusim_machine* handle, const Call& call) noexcept {
  if (handle == nullptr || !handle->machine) return PMUSIM_ERROR;
  return handle->guard([&] { call(*handle->machine); });
}

template <class Result, class Call>
pmusim_status fetch(pmusim_machine* handle, Result* result, const Call& call) noexcept {
  Result value{};
  const pmusim_status status = attempt(handle, [&](Machine& machine) {
    not_null(result, "the place for the result");
    value = call(machine);
  });
  if (result != nullptr) *result = value;
  return status;
}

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

pmusim_options pmusim_default_options(const char* cpu) {
  pmusim::Timing timing;
  // pmusim_create reports an unknown CPU.
  pmusim_machine{}.guard([&] { timing = pmusim::default_timing(not_null(cpu, "cpu")); });
  const pmusim::MachineOptions usual;
  return {cpu,
          usual.smt,
          timing.pmi_latency,
          timing.register_read,
          timing.register_write,
          timing.interrupt_entry,
          timing.interrupt_return,
          usual.max_cycles,
          usual.max_steps,
          usual.max_storm};
}

pmusim_machine* pmusim_create(const pmusim_options* options) {
  auto* handle = new (std::nothrow) pmusim_machine;
  if (handle == nullptr) return nullptr;
  handle->guard([&] {
    const pmusim_options& given = *not_null(options, "options");
    const pmusim::Timing timing{given.pmi_latency, given.register_read, given.register_write,
                                given.interrupt_entry, given.interrupt_return};
    handle->machine.emplace(not_null(given.cpu, "cpu"),
                            pmusim::MachineOptions{.timing = timing,
                                                   .smt = given.smt,
                                                   .max_cycles = given.max_cycles,
                                                   .max_steps = given.max_steps,
                                                   .max_storm = given.max_storm});
  });
  return handle;
}

void pmusim_destroy(pmusim_machine* machine) { delete machine; }

const char* pmusim_error(const pmusim_machine* machine) {
  if (machine == nullptr) return "there is no machine";
  return machine->error ? machine->error->c_str() : nullptr;
}

void pmusim_clear_error(pmusim_machine* machine) {
  if (machine != nullptr && machine->machine) machine->error.reset();
}

pmusim_status pmusim_read(pmusim_machine* machine, uint32_t number, uint64_t* value) {
  return fetch(machine, value, [&](Machine& m) { return m.read(number); });
}

pmusim_status pmusim_write(pmusim_machine* machine, uint32_t number, uint64_t value) {
  return attempt(machine, [&](Machine& m) { m.write(number, value); });
}

pmusim_status pmusim_rdpmc(pmusim_machine* machine, uint32_t index, uint64_t* value) {
  return fetch(machine, value, [&](Machine& m) { return m.rdpmc(index); });
}

pmusim_status pmusim_cpuid(pmusim_machine* machine, uint32_t leaf, pmusim_cpuid_result* result) {
  return fetch(machine, result, [&](Machine& m) {
    const auto [eax, ebx, ecx, edx] = m.cpuid(leaf);
    return pmusim_cpuid_result{eax, ebx, ecx, edx};
  });
}

pmusim_status pmusim_load(pmusim_machine* machine, uint64_t address, uint64_t* value) {
  return fetch(machine, value, [&](Machine& m) { return m.load(address); });
}

pmusim_status pmusim_store(pmusim_machine* machine, uint64_t address, uint64_t value) {
  return attempt(machine, [&](Machine& m) { m.store(address, value); });
}

pmusim_status pmusim_on_pmi(pmusim_machine* machine, pmusim_handler handler, void* context) {
  const auto call_handler = [=](const pmusim::InterruptFrame& frame) {
    const pmusim_frame c_frame{frame.cycle, frame.ip, static_cast<pmusim_mode>(frame.mode)};
    machine->failure_in_handler = nullptr;
    if (handler != nullptr) handler(machine, &c_frame, context);
    if (machine->failure_in_handler) std::rethrow_exception(machine->failure_in_handler);
  };
  return attempt(machine, [&](Machine& m) { m.on_pmi(call_handler); });
}

pmusim_status pmusim_claim(pmusim_machine* machine) {
  return attempt(machine, [](Machine& m) { m.claim(); });
}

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
        .kind = checked(kind, pmusim::BranchKind::far, "pmusim_branch_kind"),
        .to = to,
        .mispredicted = mispredicted};
    run_with_levels(*machine, m, {.mode = mode_of(mode), .ip = from, .branch = branch});
  });
}

pmusim_status pmusim_halt(pmusim_machine* machine, uint64_t cycles) {
  return attempt(machine, [&](Machine& m) { m.halt(cycles); });
}

uint64_t pmusim_now(const pmusim_machine* machine) {
  return machine != nullptr && machine->machine ? machine->machine->now() : 0;
}

uint64_t pmusim_pmis(const pmusim_machine* machine) {
  return machine != nullptr && machine->machine ? machine->machine->pmis() : 0;
}

pmusim_status pmusim_peek(pmusim_machine* machine, uint32_t number, uint64_t* value) {
  return fetch(machine, value, [&](Machine& m) { return m.peek(number); });
}

pmusim_status pmusim_total(pmusim_machine* machine, const char* name, uint64_t* value) {
  return fetch(machine, value,
               [&](Machine& m) { return m.total(m.signal(not_null(name, "name"))); });
}

size_t pmusim_warnings(pmusim_machine* machine, const pmusim_warning** warnings) {
  std::span<const pmusim_warning> views;
  attempt(machine, [&](Machine& m) {
    machine->warnings = m.warnings();
    machine->warning_views.clear();
    for (const auto& [kind, cycle, message] : machine->warnings) {
      machine->warning_views.push_back({kind.c_str(), cycle, message.c_str()});
    }
    views = machine->warning_views;
  });
  if (warnings != nullptr) *warnings = views.data();
  return views.size();
}

pmusim_status pmusim_record_vcd(pmusim_machine* machine, const char* path, uint64_t first,
                                uint64_t last) {
  return attempt(machine, [&](Machine& m) { m.record_vcd(not_null(path, "path"), first, last); });
}

pmusim_status pmusim_print_timeline(pmusim_machine* machine, FILE* out) {
  return attempt(machine, [&](Machine& m) {
    m.print_timeline(machine->streams.emplace_back(not_null(out, "out")).stream);
  });
}

pmusim_status pmusim_finish(pmusim_machine* machine) {
  return attempt(machine, [](Machine& m) { m.finish(); });
}
