// The way from the hardware to the memory and registers of the CPU around it.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <utility>

#include "pmusim/types.hpp"

namespace pmusim::model {

using pmusim::CpuRegisters;
using pmusim::Host;

/// The hardware's way to its host. What the host throws counts as a failure and is kept, so that
/// the cycle ends in good order before the device throws it on.
class HostPort {
 public:
  void connect(Host& host) { host_ = &host; }

  bool read(Address address, std::span<std::uint64_t> words) const {
    return guarded([&] { return host_->read(address, words); });
  }
  bool write(Address address, std::span<const std::uint64_t> words) const {
    return guarded([&] { return host_->write(address, words); });
  }
  CpuRegisters registers() const {
    return guarded([&] { return host_->registers(); });
  }

  bool has_thrown() const { return thrown_ != nullptr; }
  [[noreturn]] void rethrow() { std::rethrow_exception(std::exchange(thrown_, nullptr)); }

 private:
  template <class Call>
  auto guarded(const Call& call) const -> decltype(call()) {
    try {
      if (host_ != nullptr && !has_thrown()) return call();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return {};
  }

  Host* host_ = nullptr;
  mutable std::exception_ptr thrown_;
};

}  // namespace pmusim::model
