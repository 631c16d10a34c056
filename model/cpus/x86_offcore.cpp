#include "model/cpus/x86_offcore.hpp"

#include <algorithm>

#include "model/arch/field.hpp"

namespace pmusim::model::x86::offcore {
namespace {

using arch::bit;

/// Gives `names` to the bits from `first` on, in place of any that they had.
void name_bits(std::vector<NamedBits>& bits, unsigned first,
               std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const NamedBits named{name, bit(first++)};
    std::erase_if(bits,
                  [&](const auto& old) { return old.bits == named.bits || old.name == name; });
    const auto is_below = [&](const NamedBits& other) { return other.bits < named.bits; };
    bits.insert(std::partition_point(bits.begin(), bits.end(), is_below), named);
  }
}

OffcoreLayout first_requests(std::vector<std::uint64_t> codes, std::uint64_t valid_bits) {
  OffcoreLayout layout{.codes = std::move(codes), .valid_bits = valid_bits};
  name_bits(layout.requests, 0,
            {"DMND_DATA_RD", "DMND_RFO", "DMND_IFETCH", "WB", "PF_DATA_RD", "PF_RFO", "PF_IFETCH"});
  return layout;
}

OffcoreLayout with_snoop_results(OffcoreLayout layout) {
  name_bits(layout.responses, 16, {"ANY_RESPONSE"});
  layout.request_bits = 0xffff;
  layout.any_response = bit(16);
  layout.supplier_bits = arch::Field{17, 14}.mask();
  layout.snoop_bits = arch::Field{31, 7}.mask();
  layout.no_snoop = bit(31);
  return layout;
}

}  // namespace

OffcoreLayout nehalem() {
  OffcoreLayout layout = first_requests({0x01b7}, 0xffff);
  name_bits(layout.requests, 7, {"OTHER"});
  name_bits(layout.responses, 8,
            {"UNCORE_HIT", "OTHER_CORE_HIT_SNP", "OTHER_CORE_HITM", "REMOTE_CACHE_HITM",
             "REMOTE_CACHE_FWD", "REMOTE_DRAM", "LOCAL_DRAM", "NON_DRAM"});
  layout.request_bits = 0xff;
  layout.supplier_bits = 0xff00;
  return layout;
}

OffcoreLayout silvermont() {
  OffcoreLayout layout = with_snoop_results(first_requests({0x01b7, 0x02b7}, 0x768005ffff));
  name_bits(layout.requests, 7,
            {"PARTIAL_READ", "PARTIAL_WRITE", "UC_IFETCH", "BUS_LOCKS", "STRM_ST", "SW_PREFETCH",
             "PF_L1_DATA_RD", "PARTIAL_STRM_ST", "OTHER"});
  name_bits(layout.responses, 18, {"L2_HIT"});
  name_bits(layout.responses, 31, {"SNP_NONE"});
  name_bits(layout.responses, 33, {"SNP_MISS", "SNP_HIT"});
  name_bits(layout.responses, 36, {"HITM", "NON_DRAM"});
  return layout;
}

OffcoreLayout sandy_bridge() {
  OffcoreLayout layout = with_snoop_results(first_requests({0x01b7, 0x01bb}, 0x3f807f8fff));
  name_bits(layout.requests, 7,
            {"PF_LLC_DATA_RD", "PF_LLC_RFO", "PF_LLC_IFETCH", "BUS_LOCKS", "STRM_ST"});
  name_bits(layout.requests, 15, {"OTHER"});
  name_bits(layout.responses, 17,
            {"NO_SUPP", "LLC_HITM", "LLC_HITE", "LLC_HITS", "LLC_HITF", "LOCAL_DRAM"});
  name_bits(
      layout.responses, 31,
      {"SNP_NONE", "SNP_NOT_NEEDED", "SNP_MISS", "SNP_NO_FWD", "SNP_FWD", "HITM", "NON_DRAM"});
  layout.needs_supplier_and_snoop = true;
  return layout;
}

OffcoreLayout sandy_bridge_ep() {
  OffcoreLayout layout = sandy_bridge();
  layout.valid_bits = 0x3fffff8fff;
  name_bits(layout.responses, 23, {"REMOTE_DRAM"});
  return layout;
}

OffcoreLayout haswell() {
  OffcoreLayout layout = sandy_bridge_ep();
  name_bits(layout.responses, 27,
            {"REMOTE_DRAM", "REMOTE_DRAM_HOP1", "REMOTE_DRAM_HOP2", "SPL_HIT"});
  return layout;
}

OffcoreLayout broadwell() {
  OffcoreLayout layout = haswell();
  name_bits(layout.responses, 26, {"LOCAL_DRAM"});
  return layout;
}

OffcoreLayout skylake() {
  OffcoreLayout layout = broadwell();
  name_bits(layout.responses, 22, {"L4_HIT"});
  return layout;
}

OffcoreLayout skylake_sp() {
  OffcoreLayout layout = broadwell();
  name_bits(layout.requests, 10, {"PF_L1D_AND_SW"});
  return layout;
}

OffcoreLayout ice_lake() {
  OffcoreLayout layout = skylake_sp();
  layout.valid_bits = 0x3fffffbfff;
  name_bits(layout.responses, 22, {"LOCAL_PMM", "SNC_PMM", "REMOTE_PMM", "REMOTE_PMM_HOP1"});
  name_bits(layout.responses, 27, {"SNC_DRAM", "REMOTE_DRAM", "REMOTE_DRAM_HOP1"});
  return layout;
}

OffcoreLayout sapphire_rapids() {
  OffcoreLayout layout = ice_lake();
  layout.codes = {0x012a, 0x012b};
  layout.valid_bits = 0x3fffffffff;
  return layout;
}

}  // namespace pmusim::model::x86::offcore
