#include "pmu/x86/libpfm.hpp"

#include <perfmon/pfmlib.h>

#include <array>
#include <cstdlib>

#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"

namespace pmusim::driver::x86::libpfm {
namespace {

using arch::x86::EventSelect;
using text::cat;

void initialize() {
  static const int status = [] {
    // The variable is the library's only switch, and no business of programs that we start.
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    const int result = pfm_initialize();
    unsetenv("LIBPFM_ENCODE_INACTIVE");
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

[[noreturn]] void fail(std::string_view pmu, std::string_view name, int status) {
  std::vector<std::string> known = portable_event_names();
  for (VendorName& vendor : names(pmu)) {
    if (!text::same_name(vendor.name, name)) known.push_back(std::move(vendor.name));
  }
  throw BadEvent(cat(status == PFM_ERR_NOTFOUND
                         ? cat("unknown event ", text::quote(name))
                         : cat("cannot encode ", text::quote(name), ": ", pfm_strerror(status)),
                     text::did_you_mean(name, known)));
}

}  // namespace

Encoding encode(std::string_view pmu, std::string_view name) {
  initialize();
  const std::string prefix = cat(pmu, "::");
  if (text::same_name(name.substr(0, prefix.size()), prefix)) name.remove_prefix(prefix.size());
  // The library would stop at a comma, and take another CPU's prefix for part of the name.
  if (name.find(',') != std::string_view::npos || name.find("::") != std::string_view::npos) {
    fail(pmu, name, PFM_ERR_NOTFOUND);
  }

  std::array<std::uint64_t, 8> codes{};
  pfm_pmu_encode_arg_t encoded{};
  encoded.size = sizeof encoded;
  encoded.codes = codes.data();
  encoded.count = codes.size();
  const int status = pfm_get_os_event_encoding(cat(prefix, name).c_str(), PFM_PLM0 | PFM_PLM3,
                                               PFM_OS_NONE, &encoded);
  if (status != PFM_SUCCESS) fail(pmu, name, status);
  if (!EventSelect::user.in(codes[0]) || !EventSelect::kernel.in(codes[0])) {
    throw BadEvent(cat("in ", text::quote(name), ", choose the mode with :u or :k at the end"));
  }
  return {codes[0], codes[1]};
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
  return all;
}

}  // namespace pmusim::driver::x86::libpfm
