// The connections between a CPU and its PMU.
#pragma once

#include <systemc>
#include <tlm>

namespace pmusim::model {

struct BoardWires {
  tlm::tlm_initiator_socket<64>& core;
  tlm::tlm_target_socket<64>& pmu;
  sc_core::sc_signal<bool>& pmi;
};

}  // namespace pmusim::model
