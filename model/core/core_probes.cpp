// What a waveform shows of the core and its register bus.
#include "model/arch/names.hpp"
#include "model/core/core.hpp"
#include "model/core/narration.hpp"

namespace pmusim::model {

void Core::add_probes(Probes& probes) const {
  const auto mode = [](std::uint64_t value) {
    return std::string(arch::name_of(static_cast<Mode>(value)));
  };
  const auto routine = [this](std::uint64_t value) { return std::string(routine_name(value)); };
  const auto address = [this](std::uint64_t value) {
    return value == never ? "idle" : bus_label(cpu_, BusAddress::unpack(value));
  };
  const auto total = [](const char* name, const std::uint64_t& word, std::string_view group) {
    return Probe{"totals", name, &word, {}, group, true, {}, true};
  };
  const Journal::Totals& totals = environment_.journal.totals();
  constexpr arch::Flag wire{0};
  probes.insert(
      probes.end(),
      {{"core", "ip", &last_.ip, {}, "core"},
       {"core", "mode", &last_.mode, wire, "core", false, mode},
       {"core", "routine", &last_.routine, {}, "core", false, routine},
       {"core", "halted", &last_.halted, wire},
       {"core", "pmis_pending", &environment_.pending.count(), {0, 32}, "interrupt", true},
       {"core", "pmi", &last_.pmi, wire, "interrupt"},
       {"core", "in_handler", &last_.in_handler, wire, "interrupt"},
       {"bus", "register", &last_.bus.address, {}, "register bus", false, address},
       {"bus", "read", &last_.bus.command, BusCycle::reading, "register bus"},
       {"bus", "write", &last_.bus.command, BusCycle::writing, "register bus"},
       {"bus", "data", &last_.bus.data, {}, "register bus"},
       total("overflows", totals.overflows, "totals"),
       total("freezes", totals.freezes, "totals"),
       total("pmis", pmis_, "totals"),
       total("pmis_raised", totals.pmis_raised, ""),
       total("pmis_lost", totals.pmis_lost, ""),
       total("pebs_records", totals.pebs_records, ""),
       total("accesses", accesses_, "")});
}

}  // namespace pmusim::model
