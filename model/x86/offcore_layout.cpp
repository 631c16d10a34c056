// The request and response bits of each generation's MSR_OFFCORE_RSP.
#include "model/x86/chips.hpp"

namespace pmusim::model::x86 {
namespace {

using arch::bit;

/// Gives `names` to the bits from `first` on.
void name_bits(std::vector<NamedBits>& bits, unsigned first,
               std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) bits.push_back({name, bit(first++)});
}

void lay_out_nehalem(OffcoreLayout& layout) {
  name_bits(layout.requests, 7, {"OTHER"});
  name_bits(layout.responses, 8,
            {"UNCORE_HIT", "OTHER_CORE_HIT_SNP", "OTHER_CORE_HITM", "REMOTE_CACHE_HITM",
             "REMOTE_CACHE_FWD", "REMOTE_DRAM", "LOCAL_DRAM", "NON_DRAM"});
  layout.request_bits = 0xff;
  layout.supplier_bits = 0xff00;
}

void lay_out_silvermont(OffcoreLayout& layout) {
  name_bits(layout.requests, 7,
            {"PARTIAL_READ", "PARTIAL_WRITE", "UC_IFETCH", "BUS_LOCKS", "STRM_ST", "SW_PREFETCH",
             "PF_L1_DATA_RD", "PARTIAL_STRM_ST", "OTHER"});
  name_bits(layout.responses, 18, {"L2_HIT"});
  name_bits(layout.responses, 31, {"SNP_NONE"});
  name_bits(layout.responses, 33, {"SNP_MISS", "SNP_HIT"});
  name_bits(layout.responses, 36, {"HITM", "NON_DRAM"});
}

void lay_out_sandy_bridge(OffcoreLayout& layout, const Chip& chip) {
  name_bits(layout.requests, 7,
            {"PF_LLC_DATA_RD", "PF_LLC_RFO", "PF_LLC_IFETCH", "BUS_LOCKS", "STRM_ST"});
  name_bits(layout.requests, 15, {"OTHER"});
  name_bits(layout.responses, 17, {"NO_SUPP", "LLC_HITM", "LLC_HITE", "LLC_HITS", "LLC_HITF"});
  const bool has_l4 = chip.offcore == OffcoreStyle::skylake;
  if (has_l4) name_bits(layout.responses, 22, {"L4_HIT"});
  name_bits(layout.responses, has_l4 ? 26 : 22, {"LOCAL_DRAM"});
  if (chip.offcore != OffcoreStyle::sandy_bridge) {
    name_bits(layout.responses, 27,
              {"REMOTE_DRAM", "REMOTE_DRAM_HOP1", "REMOTE_DRAM_HOP2", "SPL_HIT"});
  } else if ((chip.offcore_bits & bit(23)) != 0) {
    name_bits(layout.responses, 23, {"REMOTE_DRAM"});
  }
  name_bits(
      layout.responses, 31,
      {"SNP_NONE", "SNP_NOT_NEEDED", "SNP_MISS", "SNP_NO_FWD", "SNP_FWD", "HITM", "NON_DRAM"});
  layout.needs_supplier_and_snoop = true;
}

}  // namespace

std::optional<OffcoreLayout> offcore_layout(const Chip& chip) {
  if (chip.offcore == OffcoreStyle::none) return std::nullopt;
  OffcoreLayout layout;
  layout.codes = chip.offcore_codes;
  name_bits(layout.requests, 0,
            {"DMND_DATA_RD", "DMND_RFO", "DMND_IFETCH", "WB", "PF_DATA_RD", "PF_RFO", "PF_IFETCH"});
  if (chip.offcore == OffcoreStyle::nehalem) {
    lay_out_nehalem(layout);
    return layout;
  }
  name_bits(layout.responses, 16, {"ANY_RESPONSE"});
  layout.request_bits = 0xffff;
  layout.any_response = bit(16);
  layout.supplier_bits = arch::Field{17, 14}.mask();
  layout.snoop_bits = arch::Field{31, 7}.mask();
  layout.no_snoop = bit(31);
  if (chip.offcore == OffcoreStyle::silvermont) {
    lay_out_silvermont(layout);
  } else {
    lay_out_sandy_bridge(layout, chip);
  }
  return layout;
}

}  // namespace pmusim::model::x86
