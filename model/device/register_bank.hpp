// The MSR or SPR bank: decodes the register bus, checks permissions, and calls the owning unit.
#pragma once

#include <functional>
#include <systemc>
#include <tlm>
#include <vector>

#include "model/device/description.hpp"
#include "model/device/environment.hpp"

namespace pmusim::model {

/// A transaction's address is a packed `BusAddress`, and its data is 8 bytes in the host's order,
/// or a `CpuidResult`. A register that the CPU lacks gets TLM_ADDRESS_ERROR_RESPONSE, and a value
/// that it refuses TLM_GENERIC_ERROR_RESPONSE. The bank adds no delay: the core pays for accesses.
class RegisterBank : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  using Reader = std::function<std::uint64_t()>;
  using Writer = std::function<void(std::uint64_t)>;
  using Cpuid = std::function<CpuidResult(std::uint32_t leaf, std::uint32_t subleaf)>;

  tlm::tlm_target_socket<64> socket{"socket"};

  RegisterBank(const sc_core::sc_module_name& name, const PmuDescription& cpu,
               Environment& environment);

  /// Does nothing if this CPU lacks the register. A reader must have no effect.
  void attach(RegisterNumber number, Reader reader, Writer writer = {});
  /// A register that keeps what is written, and does nothing else.
  void attach_storage(RegisterNumber number, std::uint64_t& word);
  /// Called when software reads the register, but not for a peek.
  void watch_reads(RegisterNumber number, std::function<void()> watcher);
  /// Called after each write, even one that faults.
  void after_writes(std::function<void()> action) { after_write_ = std::move(action); }

  void attach_rdpmc(std::uint32_t index, RegisterNumber counter);
  void attach_cpuid(Cpuid cpuid) { cpuid_ = std::move(cpuid); }

  std::optional<std::uint64_t> peek(RegisterNumber number) const;

 private:
  struct Owner {
    Reader read;
    Writer write;
    std::function<void()> on_read;
  };

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;

  void end_of_elaboration() override;

  tlm::tlm_response_status serve(tlm::tlm_generic_payload& payload, bool observed);
  const RegisterInfo* decode(BusAddress address, bool write) const;
  std::size_t place_of(const RegisterInfo& info) const;

  const PmuDescription& cpu_;
  Environment& environment_;
  std::vector<Owner> owners_;
  std::vector<std::pair<std::uint32_t, RegisterNumber>> rdpmc_;
  Cpuid cpuid_;
  std::function<void()> after_write_;
};

}  // namespace pmusim::model
