#include "model/device/register_bank.hpp"

#include <algorithm>
#include <cstring>

#include "model/arch/text.hpp"

namespace pmusim::model {
namespace {

/// A width of 0 is an initiator's that never set one.
bool is_streamed(const tlm::tlm_generic_payload& payload) {
  return payload.get_streaming_width() != 0 &&
         payload.get_streaming_width() < payload.get_data_length();
}

bool enables_every_byte(const tlm::tlm_generic_payload& payload) {
  const unsigned char* const enables = payload.get_byte_enable_ptr();
  if (enables == nullptr) return true;
  const unsigned used = std::min(payload.get_byte_enable_length(), payload.get_data_length());
  return used != 0 && std::count(enables, enables + used, TLM_BYTE_ENABLED) == used;
}

}  // namespace

RegisterBank::RegisterBank(const sc_core::sc_module_name& name, const PmuDescription& cpu,
                           Environment& environment)
    : sc_module(name), cpu_(cpu), environment_(environment), owners_(cpu.registers.size()) {
  socket.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
}

std::size_t RegisterBank::place_of(const RegisterInfo& info) const {
  return static_cast<std::size_t>(&info - cpu_.registers.data());
}

void RegisterBank::attach(RegisterNumber number, Reader reader, Writer writer) {
  if (const RegisterInfo* info = cpu_.find_register(number)) {
    owners_[place_of(*info)].read = std::move(reader);
    owners_[place_of(*info)].write = std::move(writer);
  }
}

void RegisterBank::attach_storage(RegisterNumber number, std::uint64_t& word) {
  attach(
      number, [&word] { return word; }, [&word](std::uint64_t value) { word = value; });
}

void RegisterBank::watch_reads(RegisterNumber number, std::function<void()> watcher) {
  if (const RegisterInfo* info = cpu_.find_register(number)) {
    owners_[place_of(*info)].on_read = std::move(watcher);
  }
}

void RegisterBank::attach_rdpmc(std::uint32_t index, RegisterNumber counter) {
  rdpmc_.emplace_back(index, counter);
}

void RegisterBank::end_of_elaboration() {
  for (const RegisterInfo& info : cpu_.registers) {
    const Owner& owner = owners_[place_of(info)];
    if (!owner.read || (!owner.write && !info.read_only)) {
      throw std::logic_error(text::cat("no unit of ", cpu_.name, " owns ", info.name));
    }
  }
}

std::optional<std::uint64_t> RegisterBank::peek(RegisterNumber number) const {
  const RegisterInfo* info = cpu_.find_register(number);
  if (info == nullptr) return std::nullopt;
  return owners_[place_of(*info)].read();
}

const RegisterInfo* RegisterBank::decode(BusAddress address, bool write) const {
  if (address.subleaf != 0) return nullptr;
  if (address.space == BusAddress::Space::registers) return cpu_.find_register(address.number);
  if (address.space != BusAddress::Space::rdpmc || write) return nullptr;
  for (const auto& [index, counter] : rdpmc_) {
    if (index == address.number) return cpu_.find_register(counter);
  }
  return nullptr;
}

tlm::tlm_response_status RegisterBank::serve(tlm::tlm_generic_payload& payload, bool observed) {
  const auto address = BusAddress::unpack(payload.get_address());
  const bool is_cpuid = address.space == BusAddress::Space::cpuid;
  const std::size_t length = is_cpuid ? sizeof(CpuidResult) : sizeof(std::uint64_t);
  if (payload.get_data_length() != length) return tlm::TLM_BURST_ERROR_RESPONSE;
  // The debug interface has neither byte enables nor a streaming width.
  if (observed && is_streamed(payload)) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (observed && !enables_every_byte(payload)) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (!payload.is_read() && !payload.is_write()) {
    const bool exists = is_cpuid ? cpuid_ != nullptr : decode(address, false) != nullptr;
    return exists ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }

  happening::Access access{.address = address, .write = payload.is_write()};
  const auto report = [&](tlm::tlm_response_status status) {
    access.faulted = status != tlm::TLM_OK_RESPONSE;
    if (observed) environment_.journal.add(access);
    return status;
  };
  if (access.write) std::memcpy(&access.value, payload.get_data_ptr(), sizeof access.value);
  if (is_cpuid && cpuid_ && !access.write) {
    const CpuidResult result = cpuid_(address.number, address.subleaf);
    std::memcpy(payload.get_data_ptr(), &result, sizeof result);
    access.value = result.eax;
    return report(tlm::TLM_OK_RESPONSE);
  }

  const RegisterInfo* info = decode(address, access.write);
  if (info == nullptr) return report(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  if (access.write && info->write_fault(access.value)) {
    return report(tlm::TLM_GENERIC_ERROR_RESPONSE);
  }
  const Owner& owner = owners_[place_of(*info)];
  access.counter = info->counter;
  if (access.write) {
    report(tlm::TLM_OK_RESPONSE);  // Before whatever the write sets off.
    owner.write(access.value);
  } else {
    access.value = owner.read();
    std::memcpy(payload.get_data_ptr(), &access.value, sizeof access.value);
    report(tlm::TLM_OK_RESPONSE);
    if (observed && owner.on_read) owner.on_read();
  }
  return tlm::TLM_OK_RESPONSE;
}

void RegisterBank::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  payload.set_response_status(serve(payload, true));
  if (payload.is_write() && after_write_) after_write_();
}

unsigned RegisterBank::transport_dbg(tlm::tlm_generic_payload& payload) {
  if (!payload.is_read() && !payload.is_write()) return 0;
  if (serve(payload, false) != tlm::TLM_OK_RESPONSE) return 0;
  if (payload.is_write() && after_write_) after_write_();
  return payload.get_data_length();
}

tlm::tlm_sync_enum RegisterBank::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                 tlm::tlm_phase& /*phase*/,
                                                 sc_core::sc_time& delay) {
  b_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

bool RegisterBank::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
  dmi.init();              // The whole range of addresses.
  dmi.allow_read_write();  // With a refusal, this says which accesses are refused.
  return false;
}

}  // namespace pmusim::model
