#include "model/device/register_table.hpp"

#include <map>
#include <stdexcept>

namespace pmusim::model {

std::vector<RegisterInfo> RegisterTable::finish() {
  std::map<RegisterNumber, std::size_t> places;
  for (std::size_t place = 0; place < infos_.size(); ++place) {
    if (!places.emplace(infos_[place].number, place).second) {
      throw std::logic_error(infos_[place].name + " has the number of another register");
    }
  }
  if (places.size() >= slots_.size()) throw std::logic_error("a CPU has too many registers");
  std::vector<RegisterInfo> infos;
  std::vector<Behaviour> behaviours;
  infos.reserve(places.size());
  behaviours.reserve(places.size());
  for (const auto& [number, place] : places) {
    slots_[find_slot(number)] = {number, static_cast<std::uint32_t>(infos.size())};
    infos.push_back(std::move(infos_[place]));
    behaviours.push_back(std::move(behaviours_[place]));
  }
  infos_.clear();
  behaviours_ = std::move(behaviours);
  return infos;
}

std::optional<RegisterNumber> RegisterTable::at_rdpmc(std::uint32_t index) const {
  for (const auto& [known, number] : rdpmc_) {
    if (known == index) return number;
  }
  return std::nullopt;
}

std::uint64_t bits_of(const std::vector<FieldInfo>& fields) {
  std::uint64_t bits = 0;
  for (const FieldInfo& field : fields) bits |= field.field.mask();
  return bits;
}

}  // namespace pmusim::model
