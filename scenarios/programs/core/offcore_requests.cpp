#include "scenarios/programs/core/offcore_requests.hpp"

namespace pmusim::program {
namespace {

/// Generations differ in their names, so this takes the first that the CPU has.
std::uint64_t first_named(const std::vector<model::NamedBits>& known,
                          std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const model::NamedBits& each : known) {
      if (each.name == name) return each.bits;
    }
  }
  return 0;
}

}  // namespace

OffcoreRequests::OffcoreRequests(const model::PmuDescription& cpu) {
  if (!cpu.offcore) return;
  const auto& requests = cpu.offcore->requests;
  const auto& responses = cpu.offcore->responses;
  by_kind_ = {first_named(requests, {"DMND_DATA_RD"}), first_named(requests, {"DMND_RFO"}),
              first_named(requests, {"DMND_IFETCH"})};
  hit_ = first_named(responses, {"LLC_HITE", "LLC_HIT", "UNCORE_HIT", "L2_HIT"}) |
         first_named(responses, {"SNP_NOT_NEEDED"});
  miss_ = first_named(responses, {"LOCAL_DRAM"}) | first_named(responses, {"SNP_NONE"});
}

}  // namespace pmusim::program
