// SystemC is the model's structure: what the timeline reports really crosses its wires.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstring>

#include "model/arch/text.hpp"
#include "model/core/board_wires.hpp"
#include "tests/support/scenario_rig.hpp"

namespace pmusim::test {
namespace {

using Log = std::vector<std::string>;

std::string access_entry(Cycle cycle, bool write, std::uint64_t address, std::uint64_t value) {
  return text::cat(cycle, write ? " write " : " read ", text::hex(address), ' ', text::hex(value));
}

struct Logs {
  Log accesses;
  std::vector<Cycle> pmis_due;
};

class Spy : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Spy);
  Spy(const sc_core::sc_module_name& name, model::BoardWires& wires, Logs& logs)
      : sc_module(name), logs_(logs) {
    wires.core.bind(from_core_);
    to_pmu_.bind(wires.pmu);
    from_core_.register_b_transport(this, &Spy::forward);
    SC_METHOD(on_pmi);
    sensitive << wires.pmi.posedge_event();
    dont_initialize();
  }

 private:
  static Cycle kernel_cycle() {
    return sc_core::sc_time_stamp().value() / sc_core::sc_time(1, sc_core::SC_NS).value();
  }

  void forward(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    to_pmu_->b_transport(payload, delay);
    std::uint64_t value = 0;
    std::memcpy(&value, payload.get_data_ptr(),
                payload.get_data_length() == sizeof value ? sizeof value : 4);
    logs_.accesses.push_back(
        access_entry(kernel_cycle(), payload.is_write(), payload.get_address(), value));
  }
  void on_pmi() { logs_.pmis_due.push_back(kernel_cycle()); }

  tlm_utils::simple_target_socket<Spy, 64> from_core_{"from_core"};
  tlm_utils::simple_initiator_socket<Spy, 64> to_pmu_{"to_pmu"};
  Logs& logs_;
};

struct TimelineLog : model::Observer {
  void on_happening(Cycle cycle, const model::Happening& happening) override {
    if (const auto* access = std::get_if<model::happening::Access>(&happening)) {
      logs.accesses.push_back(
          access_entry(cycle, access->write, access->address.packed(), access->value));
    } else if (const auto* pmi = std::get_if<model::happening::PmiRaised>(&happening)) {
      logs.pmis_due.push_back(pmi->due);
    }
  }
  Logs logs;
};

void expect_spy_to_match_timeline(const std::string& cpu, Engine engine) {
  const runner::Scenario scenario = compile_text(R"({"cpu": ")" + cpu + R"(", "steps": [
    {"open": "c", "event": "cycles:u", "period": 1000}, {"enable": "c"}, {"run": 3500}, {"disable": "c"}]})");
  Logs spied;
  const auto interposer = [&](model::BoardWires& wires) {
    return std::make_shared<Spy>("spy", wires, spied);
  };
  runner::Run run(scenario, {.engine = engine, .interposer = interposer});
  TimelineLog timeline;
  run.system().watch(timeline);
  run.execute();

  EXPECT_GT(spied.accesses.size(), 10U);
  EXPECT_EQ(spied.accesses, timeline.logs.accesses);
  EXPECT_EQ(spied.pmis_due.size(), 3U);
  EXPECT_EQ(spied.pmis_due, timeline.logs.pmis_due);
}

TEST(Spy, FindsEveryAccessAndPmiOnTheWiresAtItsCycle) {
  for (const char* cpu : {"nehalem", "skylake", "amd-fam15h", "power4"}) {
    SCOPED_TRACE(cpu);
    expect_spy_to_match_timeline(cpu, Engine::skip);
    expect_spy_to_match_timeline(cpu, Engine::step);
  }
}

TEST(Spy, FindsTheUnitsAsChildModules) {
  Logs spied;
  Log modules;
  const auto interposer = [&](model::BoardWires& wires) {
    for (const auto* child : sc_core::sc_find_object("machine.pmu")->get_child_objects()) {
      if (dynamic_cast<const sc_core::sc_module*>(child) != nullptr)
        modules.emplace_back(child->basename());
    }
    return std::make_shared<Spy>("spy", wires, spied);
  };
  const model::System system(model::describe_cpu({"skylake"}), {.interposer = interposer});
  EXPECT_EQ(modules,
            (Log{"msrs", "general", "fixed", "global", "lbr", "filters", "pebs", "lvtpc"}));
}

}  // namespace
}  // namespace pmusim::test
