// What a PMU needs from the CPU around it: memory for the debug store, and registers for a record.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <utility>

#include "pmusim/types.hpp"

namespace pmusim::model {

struct CpuRegisters {
  std::uint64_t flags = 0;
  /// As instructions number them: RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, and R8 to R15.
  std::array<std::uint64_t, 16> general{};
  std::array<std::uint64_t, 32> vector{};     ///< XMM0 to XMM15, each with its low half first.
  std::optional<std::uint64_t> time_stamp{};  ///< The device's cycle, unless given.
};

class Host {
 public:
  virtual ~Host() = default;

  /// Words at a linear address. False if any of them cannot be reached.
  virtual bool read(Address address, std::span<std::uint64_t> words) = 0;
  virtual bool write(Address address, std::span<const std::uint64_t> words) = 0;
  /// As they are after the last cycle that the device has run.
  virtual CpuRegisters registers() { return {}; }
};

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
