// Which MSRs a chip has: their names, their fields, and what a write may set.
#include <algorithm>
#include <bit>

#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "model/x86/chips.hpp"

namespace pmusim::model::x86 {
namespace {

using namespace arch::x86;  // NOLINT(google-build-using-namespace)
using arch::Flag;
using text::cat;
using Fields = std::vector<FieldInfo>;
using Registers = std::vector<RegisterInfo>;

Fields select_fields(Vendor vendor) {
  Fields fields{{"event", EventSelect::event},   {"umask", EventSelect::umask},
                {"USR", EventSelect::user},      {"OS", EventSelect::kernel},
                {"EDGE", EventSelect::edge},     {"PC", EventSelect::pin_control},
                {"INT", EventSelect::interrupt}, {"ANY", EventSelect::any_thread},
                {"EN", EventSelect::enable},     {"INV", EventSelect::invert},
                {"CMASK", EventSelect::cmask}};
  if (vendor == Vendor::amd) {
    std::erase_if(fields, [](const FieldInfo& f) { return f.name == "PC" || f.name == "ANY"; });
    fields.push_back({"event_high", EventSelect::amd_event_high});
  }
  return fields;
}

void add_amd_counters(Registers& map, const Chip& chip) {
  const auto add = [&](std::string_view prefix, unsigned n, RegisterNumber select,
                       RegisterNumber counter) {
    map.push_back(
        {.name = cat(prefix, "CTL", n), .number = select, .fields = select_fields(chip.vendor)});
    map.push_back({.name = cat(prefix, "CTR", n), .number = counter, .counter = n});
  };
  for (unsigned n = 0; n < 4; ++n) {
    add(chip.extended_bank ? "PERF_LEGACY_" : "PERF_", n, msr::amd_select0 + n,
        msr::amd_counter0 + n);
  }
  for (unsigned n = 0; chip.extended_bank && n < chip.general; ++n) {
    add("PERF_", n, msr::amd_pair0 + 2 * n, msr::amd_pair0 + 2 * n + 1);
  }
}

void add_intel_counters(Registers& map, const Chip& chip) {
  const std::uint64_t width = arch::low_bits(chip.width);
  for (unsigned n = 0; n < chip.general; ++n) {
    map.push_back({.name = cat("IA32_PMC", n), .number = msr::pmc0 + n, .counter = n});
    if (chip.full_width_writes) {
      map.push_back({.name = cat("IA32_A_PMC", n),
                     .number = msr::full_width_pmc0 + n,
                     .settable = width,
                     .counter = n});
    }
    map.push_back({.name = cat("IA32_PERFEVTSEL", n),
                   .number = msr::event_select0 + n,
                   .settable = 0xffffffff & ~EventSelect::any_thread.when(!chip.any_thread),
                   .fields = select_fields(chip.vendor)});
  }
  RegisterInfo control{.name = "IA32_FIXED_CTR_CTRL", .number = msr::fixed_control, .settable = 0};
  for (unsigned n = 0; n < chip.fixed; ++n) {
    map.push_back({.name = cat("IA32_FIXED_CTR", n),
                   .number = msr::fixed_counter0 + n,
                   .settable = width,
                   .counter = chip.general + n});
    for (const auto& [name, flag] : {std::pair{"OS", FixedControl::kernel},
                                     {"USR", FixedControl::user},
                                     {"ANY", FixedControl::any_thread},
                                     {"PMI", FixedControl::interrupt}}) {
      const Flag placed{FixedControl::counter(n).shift + flag.position};
      if (flag.position == FixedControl::any_thread.position && !chip.any_thread) continue;
      control.settable |= placed.mask();
      control.fields.push_back({cat(name, n), placed});
    }
  }
  map.push_back(std::move(control));
}

std::uint64_t bits_of(const Fields& fields) {
  std::uint64_t bits = 0;
  for (const FieldInfo& field : fields) bits |= field.field.mask();
  return bits;
}

void add_global_control(Registers& map, const Chip& chip) {
  Fields counters;
  for (unsigned n = 0; n < chip.general; ++n) counters.push_back({cat("pmc", n), Flag{n}});
  for (unsigned n = 0; n < chip.fixed; ++n) {
    counters.push_back({cat("fixed", n), Flag{Global::fixed0 + n}});
  }
  Fields status = counters;
  if (chip.perfmon >= 4) {
    status.insert(status.end(), {{"TRACE", Global::trace},
                                 {"LBR_FRZ", Global::lbr_frozen},
                                 {"CTR_FRZ", Global::counters_frozen},
                                 {"ASCI", Global::enclave}});
  }
  if (chip.perfmon >= 3) status.push_back({"UNCORE", Global::uncore});
  status.insert(status.end(),
                {{"PEBS", Global::pebs_threshold}, {"COND_CHGD", Global::condition_changed}});

  map.push_back({.name = "IA32_PERF_GLOBAL_STATUS",
                 .number = msr::global_status,
                 .read_only = true,
                 .fields = status});
  map.push_back({.name = "IA32_PERF_GLOBAL_CTRL",
                 .number = msr::global_control,
                 .settable = bits_of(counters),
                 .fields = counters});
  map.push_back({.name = "IA32_PERF_GLOBAL_OVF_CTRL",
                 .number = msr::status_reset,
                 .settable = bits_of(status),
                 .fields = status,
                 .other_name = "IA32_PERF_GLOBAL_STATUS_RESET"});
  if (chip.perfmon < 4) return;
  status.pop_back();
  map.push_back({.name = "IA32_PERF_GLOBAL_STATUS_SET",
                 .number = msr::status_set,
                 .settable = bits_of(status),
                 .fields = status});
  counters.push_back({"PMI", Flag{63}});
  map.push_back({.name = "IA32_PERF_GLOBAL_INUSE",
                 .number = msr::in_use,
                 .read_only = true,
                 .fields = counters});
}

void add_lbr(Registers& map, const Chip& chip) {
  map.push_back({.name = "IA32_DEBUGCTL",
                 .number = msr::debug_control,
                 .settable = chip.debug_control_bits,
                 .fields = {{"LBR", DebugControl::lbr},
                            {"FREEZE_LBRS_ON_PMI", DebugControl::freeze_lbr},
                            {"FREEZE_PERFMON_ON_PMI", DebugControl::freeze_counters}}});
  if (chip.lbr_select_bits != 0) {
    Fields fields{{"drop_kernel", LbrSelect::kernel},
                  {"drop_user", LbrSelect::user},
                  {"drop_cond", LbrSelect::cond},
                  {"drop_call", LbrSelect::call},
                  {"drop_ind_call", LbrSelect::ind_call},
                  {"drop_return", LbrSelect::ret},
                  {"drop_ind_jump", LbrSelect::ind_jump},
                  {"drop_jump", LbrSelect::jump},
                  {"drop_far", LbrSelect::far}};
    if (LbrSelect::call_stack.in(chip.lbr_select_bits)) {
      fields.push_back({"EN_CALLSTACK", LbrSelect::call_stack});
    }
    map.push_back({.name = "MSR_LBR_SELECT",
                   .number = msr::lbr_select,
                   .settable = chip.lbr_select_bits,
                   .fields = std::move(fields),
                   .other_name = "LBR_SELECT"});
  }
  map.push_back({.name = "MSR_LASTBRANCH_TOS", .number = msr::lbr_tos});

  const auto format = chip.lbr_format;
  const FieldInfo mispredicted{"MISPRED", LbrFormat::mispredicted};
  for (unsigned n = 0; n < chip.lbr_depth; ++n) {
    map.push_back({.name = cat("MSR_LASTBRANCH_", n, "_FROM_IP"), .number = chip.lbr_from + n});
    if (LbrFormat::has_flags_in_from(format)) map.back().fields = {mispredicted};
    map.push_back({.name = cat("MSR_LASTBRANCH_", n, "_TO_IP"), .number = chip.lbr_to + n});
    if (format != LbrFormat::info) continue;
    map.push_back({.name = cat("MSR_LBR_INFO_", n),
                   .number = msr::lbr_info0 + n,
                   .fields = {{"cycles", LbrFormat::cycles}, mispredicted}});
  }
}

void add_pebs(Registers& map, const Chip& chip) {
  const std::uint64_t capable = arch::low_bits(chip.pebs_counters);
  const std::uint64_t pebs_enable_bits = capable | (chip.load_latency_code ? capable << 32 : 0) |
                                         PebsEnable::precise_store.when(chip.precise_store);
  Fields enables;
  for (unsigned n = 0; n < PebsEnable::counters.width; ++n) {
    enables.push_back({cat("PEBS", n), Flag{n}});
    enables.push_back({cat("LOAD_LATENCY", n), Flag{PebsEnable::load_latency.shift + n}});
  }
  enables.push_back({"PRECISE_STORE", PebsEnable::precise_store});
  std::erase_if(enables, [&](const FieldInfo& f) { return f.field.of(pebs_enable_bits) == 0; });
  map.push_back({.name = "IA32_PEBS_ENABLE",
                 .number = msr::pebs_enable,
                 .settable = pebs_enable_bits,
                 .fields = std::move(enables)});
  map.push_back({.name = "IA32_DS_AREA",
                 .number = msr::ds_area,
                 .sign_bits = SignBits{
                     {47, 17}, "the address is not canonical; bits 63:47 must all be equal"}});
  if (chip.load_latency_code) {
    map.push_back({.name = "MSR_PEBS_LD_LAT",
                   .number = msr::load_latency,
                   .settable = 0xffff,
                   .fields = {{"threshold", {0, 16}}}});
  }
}

void add_offcore(Registers& map, const Chip& chip) {
  const OffcoreLayout* layout = &chip.offcore;
  Fields fields;
  for (const auto* list : {&layout->requests, &layout->responses}) {
    for (const auto& [name, bits] : *list) {
      fields.push_back({std::string(name), Flag{static_cast<unsigned>(std::countr_zero(bits))}});
    }
  }
  for (unsigned n = 0; n < chip.offcore.codes.size(); ++n) {
    map.push_back({.name = cat("MSR_OFFCORE_RSP_", n),
                   .number = msr::offcore_response0 + n,
                   .settable = chip.offcore.valid_bits,
                   .fields = fields});
  }
}

void add_identity(Registers& map) {
  map.push_back({.name = "IA32_PERF_CAPABILITIES",
                 .number = msr::capabilities,
                 .read_only = true,
                 .fields = {{"LBR_FMT", Capabilities::lbr_format},
                            {"PEBS_TRAP", Capabilities::pebs_trap},
                            {"PEBS_ARCH_REG", Capabilities::pebs_registers},
                            {"PEBS_FMT", Capabilities::pebs_format},
                            {"SMM_FREEZE", Capabilities::smm_freeze},
                            {"FW_WRITE", Capabilities::full_width_writes}}});
  map.push_back({.name = "IA32_MISC_ENABLE",
                 .number = msr::misc_enable,
                 .read_only = true,
                 .fields = {{"PERFMON_AVAILABLE", Flag{7}}, {"PEBS_UNAVAILABLE", Flag{12}}}});
}

}  // namespace

std::vector<RegisterInfo> register_map(const Chip& chip) {
  Registers map;
  map.reserve(160);
  const Fields lvtpc{{"vector", arch::x86::Lvtpc::vector},
                     {"delivery", arch::x86::Lvtpc::delivery},
                     {"masked", arch::x86::Lvtpc::masked}};
  map.push_back(
      {.name = "LVTPC", .number = msr::lvtpc, .settable = bits_of(lvtpc), .fields = lvtpc});
  if (chip.vendor == Vendor::amd) {
    add_amd_counters(map, chip);
  } else {
    add_intel_counters(map, chip);
    add_global_control(map, chip);
    add_lbr(map, chip);
    add_pebs(map, chip);
    add_offcore(map, chip);
    add_identity(map);
  }
  std::sort(map.begin(), map.end(),
            [](const RegisterInfo& a, const RegisterInfo& b) { return a.number < b.number; });
  return map;
}

}  // namespace pmusim::model::x86
