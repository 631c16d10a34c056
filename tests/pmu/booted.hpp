// A machine with the driver on it, and nothing opened.
#pragma once

#include "scenarios/runner/firmware.hpp"

namespace pmusim::test {

struct Booted {
  explicit Booted(const model::CpuChoice& choice)
      : system(model::describe_cpu(choice)), firmware(system, {}) {}

  driver::OrRefusal<driver::Plan> schedule(const std::vector<std::string>& specs) const {
    std::vector<driver::EventRequest> requests;
    requests.reserve(specs.size());
    for (const std::string& spec : specs) requests.push_back(driver::trial_request(spec));
    return firmware.driver().try_together(requests);
  }

  model::System system;
  runner::Firmware firmware;
};

}  // namespace pmusim::test
