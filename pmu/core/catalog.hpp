// What a driver believes one CPU's events are. It needs no hardware.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/arch/cpu.hpp"
#include "pmu/core/event_spec.hpp"
#include "pmu/core/refusal.hpp"

namespace pmusim::driver {

struct Encoding {
  std::uint64_t code = 0;
  std::uint64_t extra = 0;  ///< The value of its offcore or load-latency register.
};

struct VendorName {
  std::string name;
  std::string description;
};

class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Throws BadEvent, with the nearest valid name, if `spec` names no event.
  virtual OrRefusal<Encoding> encode(const EventSpec& spec) const = 0;
  virtual std::vector<VendorName> vendor_names() const = 0;
};

/// Null for a CPU that the driver does not know.
std::unique_ptr<Catalog> find_catalog(const arch::Identity& identity);

}  // namespace pmusim::driver
