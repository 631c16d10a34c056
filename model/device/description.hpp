// What one CPU is, known without building it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/arch/cpu.hpp"
#include "model/arch/field.hpp"
#include "model/observe/happening.hpp"

namespace pmusim::model {

class PmuModule;
class Environment;

struct FieldInfo {
  std::string name;
  arch::Field field;
  std::span<const std::string_view> meanings{};  ///< Of each value, where they have names.
};

struct RegisterInfo {
  std::string name;
  RegisterNumber number = 0;
  std::uint64_t settable = ~std::uint64_t{0};  ///< A write with any other bit faults.
  bool read_only = false;
  bool canonical = false;             ///< A write faults unless bits 63:47 are all equal.
  std::optional<unsigned> counter{};  ///< The counter whose value this is.
  std::vector<FieldInfo> fields{};
  std::string_view other_name{};

  /// Why writing `value` faults, or nothing if it does not.
  std::optional<std::string> write_fault(std::uint64_t value) const;
};

struct NamedBits {
  std::string_view name;
  std::uint64_t bits;
};

/// The bits of MSR_OFFCORE_RSP_0 and _1, with which a workload describes its requests too.
struct OffcoreLayout {
  std::vector<NamedBits> requests;
  std::vector<NamedBits> responses;
  std::uint64_t request_bits = 0;
  std::uint64_t any_response = 0;
  std::uint64_t supplier_bits = 0;
  std::uint64_t snoop_bits = 0;
  std::uint64_t no_snoop = 0;  ///< What a request gets if it names no snoop result.
  bool needs_supplier_and_snoop = false;
  std::vector<std::uint64_t> codes;  ///< The event of each register.

  bool accepts(std::uint64_t filter, std::uint64_t request) const;
  /// One kind of request that `filter` accepts; for a filter of 0, one that any filter accepts.
  std::uint64_t example_for(std::uint64_t filter) const;
};

struct SignalCode {
  Signal signal;
  std::uint64_t code;
};

struct PmuDescription {
  std::string_view name;
  std::string_view summary;
  arch::Identity identity;  ///< Its usual one, whatever model it is told to present.
  Timing default_timing;
  Address interrupt_vector = 0;
  Address kernel_text = 0;

  std::vector<std::string> counters;
  std::vector<RegisterInfo> registers;  ///< In order of their numbers.

  std::vector<SignalCode> neutral_signals;
  /// One code for all the event codes that select the same signal; nothing if it selects none.
  std::optional<std::uint64_t> (*wire_of)(std::uint64_t code) = nullptr;
  /// The vendor's name for such a code, if the model knows names; empty if it has none.
  std::string_view (*wire_name)(std::uint64_t wire) = nullptr;
  std::optional<OffcoreLayout> offcore;
  std::optional<std::uint64_t> load_latency_code;

  /// Builds the hardware, as a child of the SystemC module under construction.
  std::function<std::unique_ptr<PmuModule>(const char* name, const PmuDescription&, Environment&)>
      build;

  const RegisterInfo* find_register(RegisterNumber number) const;
  const RegisterInfo* find_register(std::string_view register_name) const;
  std::vector<std::string_view> register_names() const;
  /// Why an access faulted, as a sentence without its full stop.
  std::string explain_fault(BusAddress address, std::optional<std::uint64_t> written = {}) const;
  /// Its name, or its number in hex if this CPU lacks it.
  std::string register_label(RegisterNumber number) const;
};

}  // namespace pmusim::model
