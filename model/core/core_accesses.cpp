// What software's register accesses, calls and returns cost the core.
#include <array>
#include <utility>

#include "model/arch/text.hpp"
#include "model/core/core.hpp"

namespace pmusim::model {
namespace {

constexpr std::array<SignalLevel, 2> nothing_retired{
    {{Signal::instructions, 0}, {Signal::branches, 0}}};
/// Where the kernel calls the driver from, as an offset into its text.
constexpr Address system_call_site = 0x800;
constexpr std::uint8_t call_length = 4;

}  // namespace

void Core::spend_overhead(const Overhead& overhead) {
  if (overhead.cycles == 0) return;
  const auto run = [&](Span span, std::span<const SignalLevel> levels) {
    while (span.cycles > 0) {
      retire(span, levels);
      last_.bus = overhead.bus;
      deliver_news();
    }
  };
  Span span{
      .cycles = overhead.cycles - 1, .mode = Mode::kernel, .to_mode = Mode::kernel, .ip = ip_};
  run(span, nothing_retired);

  span.cycles = 1;
  span.ends_in_write = BusCycle::writing.in(overhead.bus.command);
  BatchBranch branch;
  if (overhead.branch) {
    branch = {.kind = overhead.branch->kind,
              .length = call_length,
              .from = ip_,
              .to = overhead.branch->to};
    span.branches = {&branch, 1};
    span.to_mode = overhead.branch->to_mode.value_or(Mode::kernel);
  }
  run(span, overhead.retires ? std::span<const SignalLevel>{} : nothing_retired);
}

void Core::spend_access(Cycle cycles, const BusCycle& bus) {
  budget_.spend();
  spend_overhead({.cycles = cycles, .bus = bus});
  last_.bus = bus;
  ++accesses_;
  next_visit_ = now();
}

std::optional<std::uint64_t> Core::read(BusAddress address) {
  const auto value = board_.read(address);
  deliver_news();
  spend_access(timing_.register_read,
               {BusCycle::reading.mask(), address.packed(), value.value_or(0)});
  return value;
}

std::optional<CpuidResult> Core::cpuid(std::uint32_t leaf) {
  const auto result = board_.cpuid(leaf);
  deliver_news();
  const BusAddress address{BusAddress::Space::cpuid, leaf};
  spend_access(timing_.register_read,
               {BusCycle::reading.mask(), address.packed(), result ? result->eax : 0});
  return result;
}

bool Core::write(RegisterNumber number, std::uint64_t value) {
  spend_access(timing_.register_write, {BusCycle::writing.mask(), number, value});
  const bool accepted = board_.write(number, value);
  deliver_news();
  return accepted;
}

std::string Core::explain_fault(BusAddress address, std::optional<std::uint64_t> written) const {
  const std::string number = text::hex(address.number);
  if (address.space == BusAddress::Space::cpuid) {
    return text::cat("CPUID faulted: ", cpu_.name, " has no such instruction");
  }
  if (address.space == BusAddress::Space::rdpmc) {
    return text::cat("RDPMC faulted: ", cpu_.name, " has no counter at index ", number);
  }
  const RegisterInfo* info = cpu_.find_register(address.number);
  const std::string reason = info != nullptr && written
                                 ? info->write_fault(*written).value_or("")
                                 : text::cat(cpu_.name, " has no such register");
  return text::cat(written ? text::cat("writing ", text::hex(*written), " to ") : "reading ",
                   cpu_.register_label(address.number), " faulted: ", reason);
}

void Core::branch_in_firmware(BranchKind kind, Address to) {
  spend_overhead({.cycles = 1, .branch = Branch{.kind = kind, .to = to}});
}

std::uint64_t Core::routine_number(std::string_view name) {
  const auto found = std::find(routine_names_.begin(), routine_names_.end(), name);
  const auto number = static_cast<std::uint64_t>(found - routine_names_.begin());
  if (found == routine_names_.end()) routine_names_.push_back(name);
  return number;
}

std::vector<std::string_view> Core::routines() const {
  std::vector<std::string_view> names{routine_name(routine_)};
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
    // A routine that is returning has already named its caller.
    const std::string_view caller = routine_name(call->caller_routine);
    if (caller != names.back()) names.push_back(caller);
  }
  return names;
}

void Core::enter_routine(const arch::Routine& routine) {
  const bool from_workload = calls_.empty() && !in_handler_ && !in_timer_;
  const Address site = from_workload ? cpu_.kernel_text + system_call_site : ip_;
  calls_.push_back({ip_, site + call_length, routine_});
  routine_ = routine_number(routine.name);
  if (!firmware_is_free()) {
    ip_ = site;
    branch_in_firmware(BranchKind::call, cpu_.kernel_text + routine.offset);
  }
  announce(happening::RoutineEntered{routine.name});
  take_interrupts();
}

void Core::leave_routine() {
  const Call call = calls_.back();
  if (!firmware_is_free()) branch_in_firmware(BranchKind::ret, call.return_to);
  routine_ = call.caller_routine;
  take_interrupts();
  calls_.pop_back();
  if (call.return_to != call.caller_ip + call_length) ip_ = call.caller_ip;
}

void Core::run_for_free(const std::function<void()>& body) {
  const Timing timing = std::exchange(timing_, Timing{});
  body();
  timing_ = timing;
}

}  // namespace pmusim::model
