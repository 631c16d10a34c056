#include "pmu/x86/libpfm.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "model/arch/text.hpp"

namespace pmusim::driver::x86 {
namespace {

struct Spelling {
  std::string_view intels;
  std::string_view other;
};

constexpr std::array<Spelling, 7> fixed_counter_events{
    {{"inst_retired.any", "instructions"},
     {"cpu_clk_unhalted.thread", "cycles"},
     {"cpu_clk_unhalted.core", "cycles"},
     {"cpu_clk_unhalted.thread_any", "cpu/cycles,any/"},
     {"cpu_clk_unhalted.ref_tsc", "ref-cycles"},
     {"cpu_clk_unhalted.ref", "ref-cycles"},
     {"topdown.slots", "slots"}}};

/// Only words whose bits are the same in Intel's lists and in libpfm4. Of several rows for one
/// word, a CPU has one or another.
constexpr std::array<Spelling, 34> offcore_words{{{"demand_data_rd", "dmnd_data_rd"},
                                                  {"demand_rfo", "dmnd_rfo"},
                                                  {"demand_code_rd", "dmnd_code_rd"},
                                                  {"demand_code_rd", "dmnd_ifetch"},
                                                  {"demand_ifetch", "dmnd_ifetch"},
                                                  {"corewb", "wb"},
                                                  {"other", "other"},
                                                  {"pf_l2_data_rd", "pf_l2_data_rd"},
                                                  {"pf_l2_data_rd", "pf_data_rd"},
                                                  {"pf_l2_rfo", "pf_l2_rfo"},
                                                  {"pf_l2_rfo", "pf_rfo"},
                                                  {"pf_l2_code_rd", "pf_ifetch"},
                                                  {"any_response", "any_response"},
                                                  {"supplier_none", "no_supp"},
                                                  {"l3_hit_m", "l3_hitm"},
                                                  {"l3_hit_e", "l3_hite"},
                                                  {"l3_hit_s", "l3_hits"},
                                                  {"l3_hit", "l3_hitm:l3_hite:l3_hits:l3_hitf"},
                                                  {"l3_hit", "l3_hitm:l3_hite:l3_hits"},
                                                  {"llc_hit", "llc_hitmesf"},
                                                  {"l3_miss_local_dram", "l3_miss_local"},
                                                  {"local_dram", "local_dram"},
                                                  {"remote_dram", "remote_dram"},
                                                  {"any_snoop", "snp_any"},
                                                  {"snoop_none", "snp_none"},
                                                  {"snoop_not_needed", "snp_not_needed"},
                                                  {"no_snoop_needed", "snp_not_needed"},
                                                  {"snoop_miss", "snp_miss"},
                                                  {"snoop_hit_no_fwd", "snp_hit_no_fwd"},
                                                  {"snoop_hit_no_fwd", "snp_no_fwd"},
                                                  {"snoop_hitm", "snp_hitm"},
                                                  {"hitm_other_core", "snp_hitm"},
                                                  {"hitm_other_core", "hitm"},
                                                  {"hit_other_core_no_fwd", "snp_no_fwd"}}};

}  // namespace

std::string usual_spelling(std::string_view name) {
  std::string usual = text::lower(name);
  std::replace(usual.begin(), usual.end(), ':', '.');
  return usual;
}

std::optional<std::string_view> fixed_counter_event(std::string_view name) {
  for (const Spelling& event : fixed_counter_events) {
    if (event.intels == name) return event.other;
  }
  return std::nullopt;
}

std::vector<std::string> offcore_spellings(std::string_view name) {
  std::vector<std::string> words;
  std::istringstream stream{std::string(name)};
  for (std::string word; std::getline(stream, word, '.');) words.push_back(word);
  if (words.size() < 3 || words.size() > 4 || (words[0] != "offcore_response" && words[0] != "ocr"))
    return {};

  std::string joined = "ocr";
  std::vector<std::string> spellings{"offcore_response_0"};
  for (std::size_t at = 1; at < words.size(); ++at) {
    joined += text::cat(at == 1 ? ':' : '_', words[at]);
    // After a supplier, Intel's ANY_RESPONSE is any snoop.
    const std::string word = at == 3 && words[at] == "any_response" ? "any_snoop" : words[at];
    std::vector<std::string> longer;
    for (const Spelling& spelling : offcore_words) {
      if (spelling.intels != word) continue;
      for (const std::string& start : spellings)
        longer.push_back(text::cat(start, ':', spelling.other));
    }
    spellings = std::move(longer);
  }
  spellings.insert(spellings.begin(), joined);
  return spellings;
}

bool is_perfs_name_on_some_cpu(std::string_view name) {
  constexpr std::array<std::string_view, 12> names{"slots",
                                                   "mem-loads",
                                                   "mem-stores",
                                                   "mem-loads-aux",
                                                   "topdown-retiring",
                                                   "topdown-bad-spec",
                                                   "topdown-fe-bound",
                                                   "topdown-be-bound",
                                                   "topdown-heavy-ops",
                                                   "topdown-fetch-lat",
                                                   "topdown-br-mispredict",
                                                   "topdown-mem-bound"};
  return std::count(names.begin(), names.end(), name) != 0;
}

}  // namespace pmusim::driver::x86

#ifdef PMUSIM_WITHOUT_LIBPFM

namespace pmusim::driver::x86::libpfm {

Result encode(std::string_view /*pmu*/, std::string_view /*name*/) { return {}; }
std::vector<VendorName> names(std::string_view /*pmu*/) { return {}; }
std::string_view why_names_are_few() {
  return " This pmusim was built without libpfm4, which has the vendors' names; use a raw code";
}

}  // namespace pmusim::driver::x86::libpfm

#else

#include <perfmon/pfmlib.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"

namespace pmusim::driver::x86::libpfm {
namespace {

using arch::x86::EventSelect;
using text::cat;

/// The library takes its switches only from the environment. For that one call it is shown a copy,
/// with ours in place of the user's. The copy is kept, since another thread may be reading it.
void initialize() {
  static std::string inactive_cpus = "LIBPFM_ENCODE_INACTIVE=1";
  static std::vector<char*> variables{inactive_cpus.data()};
  static const int status = [] {
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      if (!std::string_view(*entry).starts_with("LIBPFM_")) variables.push_back(*entry);
    }
    variables.push_back(nullptr);
    char** const users = std::exchange(environ, variables.data());
    const int result = pfm_initialize();
    environ = users;
    return result;
  }();
  if (status != PFM_SUCCESS) throw BadEvent(cat("libpfm4 cannot start: ", pfm_strerror(status)));
}

int first_event(std::string_view pmu) {
  for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
    pfm_pmu_info_t info{};
    info.size = sizeof info;
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info) == PFM_SUCCESS && pmu == info.name) {
      return info.first_event;
    }
  }
  return -1;
}

/// libpfm4's Westmere is the part for one socket. Ours has two, and these bits the other way round.
std::uint64_t for_two_sockets(std::uint64_t filter) {
  constexpr arch::Flag remote_dram{13}, local_dram{14};
  const bool differ = remote_dram.in(filter) != local_dram.in(filter);
  return differ ? filter ^ (remote_dram.mask() | local_dram.mask()) : filter;
}

}  // namespace

Result encode(std::string_view pmu, std::string_view name) {
  initialize();
  const std::string prefix = cat(pmu, "::");
  if (text::same_name(name.substr(0, prefix.size()), prefix)) name.remove_prefix(prefix.size());
  // The library would stop at a comma, and take another CPU's prefix for part of the name.
  if (pmu.empty() || name.find(',') != std::string_view::npos ||
      name.find("::") != std::string_view::npos) {
    return {};
  }

  std::array<std::uint64_t, 8> codes{};
  pfm_pmu_encode_arg_t encoded{};
  encoded.size = sizeof encoded;
  encoded.codes = codes.data();
  encoded.count = codes.size();
  const int status = pfm_get_os_event_encoding(cat(prefix, name).c_str(), PFM_PLM0 | PFM_PLM3,
                                               PFM_OS_NONE, &encoded);
  if (status == PFM_ERR_NOTFOUND) return {};
  if (status != PFM_SUCCESS) return {.problem = pfm_strerror(status)};
  if (!EventSelect::user.in(codes[0]) || !EventSelect::kernel.in(codes[0]))
    return {.problem = "choose the mode with :u or :k at the end"};
  if (pmu == "wsm" && text::lower(name).find("_dram") != std::string::npos)
    codes[1] = for_two_sockets(codes[1]);
  constexpr std::uint64_t drivers = EventSelect::user.mask() | EventSelect::kernel.mask() |
                                    EventSelect::interrupt.mask() | EventSelect::enable.mask();
  return {Encoding{codes[0] & ~drivers, codes[1]}};
}

std::vector<VendorName> names(std::string_view pmu) {
  initialize();
  std::vector<VendorName> all;
  for (int index = first_event(pmu); index != -1; index = pfm_get_event_next(index)) {
    pfm_event_info_t event{};
    event.size = sizeof event;
    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) continue;
    const std::size_t before = all.size();
    for (int position = 0; position < event.nattrs; ++position) {
      pfm_event_attr_info_t attribute{};
      attribute.size = sizeof attribute;
      if (pfm_get_event_attr_info(index, position, PFM_OS_NONE, &attribute) == PFM_SUCCESS &&
          attribute.type == PFM_ATTR_UMASK) {
        all.push_back({cat(event.name, '.', attribute.name), attribute.desc});
      }
    }
    if (all.size() == before) all.push_back({event.name, event.desc});
  }
  std::erase_if(all, [&](const VendorName& vendor) { return !encode(pmu, vendor.name).encoding; });
  return all;
}

std::string_view why_names_are_few() { return " A vendor's whole list can be given with --events"; }

}  // namespace pmusim::driver::x86::libpfm

#endif
