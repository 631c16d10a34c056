#include "model/power4/event_bus.hpp"

#include <utility>

#include "model/arch/text.hpp"
#include "model/device/board/pmu_module.hpp"

namespace pmusim::model::power4 {

using arch::power4::Mmcr1;
using text::cat;

EventBus::EventBus(const sc_core::sc_module_name& name, const SignalTable& signals)
    : sc_module(name), signals_(signals) {}

void EventBus::write_mmcr1(std::uint64_t value) {
  mmcr1_ = value;
  for (unsigned ttm = 0; ttm < ttms_.size(); ++ttm) {
    ttms_[ttm] =
        Half::of(ttm_inputs[ttm][Mmcr1::ttm_unit(ttm).of(value)], Mmcr1::ttm_lower(ttm).in(value));
  }
  for (unsigned lane = 0; lane < lanes_.size(); ++lane) {
    lanes_[lane] = Mmcr1::lane_gps(lane).in(value) ? Half::of(EventUnit::gps)
                                                   : ttms_[Mmcr1::lane_ttm(lane).of(value)];
  }
  signals_tapped_ = 0;
}

void EventBus::set_sampling(bool enabled) {
  if (std::exchange(sampling_, enabled) != enabled) signals_tapped_ = 0;
}

void EventBus::find_taps() {
  signals_tapped_ = signals_.size();
  taps_.clear();
  for (unsigned lane = 0; lane < lanes_.size(); ++lane) {
    for (unsigned bit = 0; bit < 8 && lanes_[lane].exists(); ++bit) {
      const std::uint64_t wire = lanes_[lane].wire(lane, bit);
      const auto signal = signals_.find(wire);
      if (signal && (sampling_ || !is_marked(wire))) taps_.push_back({*signal, {8 * lane + bit}});
    }
  }
}

std::string EventBus::path_to(unsigned lane) const {
  const std::string through =
      Mmcr1::lane_gps(lane).in(mmcr1_) ? "bypass" : cat("TTM", Mmcr1::lane_ttm(lane).of(mmcr1_));
  return cat(lanes_[lane].name(), " -> ", through, " -> lane ", lane);
}

void EventBus::describe(std::vector<std::string>& lines) const {
  for (unsigned ttm = 0; ttm < ttms_.size(); ++ttm) {
    lines.push_back(cat("TTM", ttm, "   ", ttms_[ttm].name()));
  }
  for (unsigned lane = 0; lane < lanes_.size(); ++lane) {
    lines.push_back(cat("lane", lane, "  ", path_to(lane)));
  }
}

void EventBus::add_probes(Probes& probes) const {
  const std::string scope = scope_of(*this);
  const auto unit = [](std::uint64_t code) { return Half{code}.name(); };
  probes.push_back({scope, "MMCR1", &mmcr1_});
  for (unsigned ttm = 0; ttm < ttms_.size(); ++ttm) {
    probes.push_back({scope, cat("ttm", ttm), &ttms_[ttm].code, {}, "muxes", false, unit});
  }
  for (unsigned lane = 0; lane < lanes_.size(); ++lane) {
    const std::string name = cat("lane", lane);
    probes.push_back({scope, name, &lanes_[lane].code, {}, "muxes", false, unit});
    probes.push_back({scope, name + "_wires", &active_, {8 * lane, 8}, "muxes"});
  }
}

}  // namespace pmusim::model::power4
