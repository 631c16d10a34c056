// What stands behind `pmusim_device`.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "model/api/c/c_machine.hpp"
#include "model/api/c/c_values.hpp"
#include "pmusim/device.h"
#include "pmusim/device.hpp"

namespace pmusim::api {

class HostFromC final : public Host {
 public:
  HostFromC(const pmusim_host& host, const Device& device) : host_(host), device_(device) {}

  bool read(Address address, std::span<std::uint64_t> words) override {
    return host_.read(host_.context, address, words.data(), words.size());
  }
  bool write(Address address, std::span<const std::uint64_t> words) override {
    return host_.write(host_.context, address, words.data(), words.size());
  }
  CpuRegisters registers() override {
    pmusim_cpu_registers given{.time_stamp = device_.now()};
    if (host_.registers != nullptr) host_.registers(host_.context, &given);
    return {given.flags, std::to_array(given.general), std::to_array(given.vector),
            given.time_stamp};
  }

 private:
  pmusim_host host_;
  const Device& device_;
};

}  // namespace pmusim::api

struct pmusim_device {
  // These come before the device, which they must outlive.
  std::list<pmusim::api::FileStream> streams;
  std::optional<pmusim::api::HostFromC> host;

  std::optional<pmusim::Device> device;  ///< Empty if its options were bad.
  std::optional<std::string> error;

  pmusim::api::WorkFromC work;
  std::vector<pmusim::RegisterDescription> registers;
  std::vector<pmusim_register> register_views;
  std::vector<pmusim::Warning> warnings;
  std::vector<pmusim_warning> warning_views;

  // What a SystemVerilog bench has driven for its next cycle.
  std::vector<pmusim::SignalLevel> driven;
  std::optional<pmusim::Branch> branch;
  std::string warning_text;
};

namespace pmusim::api {

/// Keeps exceptions on this side. `call` may return false, for a fault.
template <class Call>
pmusim_status on_device(pmusim_device* handle, const Call& call) noexcept {
  if (handle == nullptr || !handle->device) return PMUSIM_ERROR;
  try {
    if constexpr (std::is_void_v<decltype(call(*handle->device))>) {
      call(*handle->device);
      return PMUSIM_OK;
    } else {
      return call(*handle->device) ? PMUSIM_OK : PMUSIM_FAULT;
    }
  } catch (const std::exception& failure) {
    if (!handle->error) handle->error = failure.what();
    return PMUSIM_ERROR;
  }
}

}  // namespace pmusim::api
