#include "pmu/x86/x86_catalog.hpp"

#include <algorithm>

#include "model/arch/text.hpp"
#include "model/arch/x86.hpp"
#include "pmu/x86/libpfm.hpp"

namespace pmusim::driver::x86 {
namespace {

using arch::x86::EventSelect;
using text::cat;

struct TermInfo {
  std::string_view name;
  arch::Field field;
  std::uint64_t Encoding::*word = &Encoding::code;
};

std::vector<TermInfo> terms_of(const Traits& traits) {
  std::vector<TermInfo> terms{{"event", EventSelect::event}, {"umask", EventSelect::umask},
                              {"edge", EventSelect::edge},   {"inv", EventSelect::invert},
                              {"cmask", EventSelect::cmask}, {"config", {}}};
  if (!traits.amd) {
    terms.insert(terms.end(), {{"any", EventSelect::any_thread},
                               {"offcore_rsp", {}, &Encoding::extra},
                               {"ldlat", {}, &Encoding::extra},
                               {"config1", {}, &Encoding::extra}});
  }
  return terms;
}

}  // namespace

OrRefusal<Encoding> X86Catalog::encode(const EventSpec& spec) const {
  auto result = std::visit([&](const auto& what) { return encode(what); }, spec.what);
  if (auto* encoding = std::get_if<Encoding>(&result)) {
    // The ring, interrupt and enable bits are the driver's to set.
    encoding->code &=
        EventSelect::event.mask() | EventSelect::umask.mask() | EventSelect::qualifiers |
        (traits_.amd ? EventSelect::amd_event_high.mask() : EventSelect::any_thread.mask());
    if (!traits_.is_offcore(encoding->code) && !traits_.is_load_latency(encoding->code))
      encoding->extra = 0;
  }
  return result;
}

Refusal X86Catalog::not_supported(std::string_view name) const {
  return {Errno::no_such_event, cat(traits_.name, " does not support ", name)};
}

OrRefusal<Encoding> X86Catalog::encode(GenericEvent event) const {
  const auto index = static_cast<std::size_t>(event);
  if (traits_.generic[index] == unsupported) return not_supported(generic_event_names[index]);
  return Encoding{traits_.generic[index]};
}

OrRefusal<Encoding> X86Catalog::encode(const CacheEvent& event) const {
  const CacheTable table = cache_table(traits_.cache);
  const auto operation = static_cast<std::size_t>(event.operation);
  const auto pick = [&](const AccessAndMiss& pair) { return event.miss ? pair.miss : pair.access; };
  const std::uint64_t code = pick(table.codes[static_cast<std::size_t>(event.cache)][operation]);
  if (code == unsupported) return not_supported(name_of(event));
  if (code == CacheTable::meaningless) {
    return Refusal{Errno::invalid,
                   cat(name_of(event), " is meaningless: that unit has no such operation")};
  }
  return Encoding{
      code, table.requests[operation] |
                pick(event.cache == Cache::node ? table.node_responses : table.llc_responses)};
}

OrRefusal<Encoding> X86Catalog::encode(const RawEvent& event) const {
  return Encoding{event.config};
}

OrRefusal<Encoding> X86Catalog::encode(const TermsEvent& event) const {
  const std::vector<TermInfo> known = terms_of(traits_);
  Encoding encoding;
  for (const Term& term : event.terms) {
    const auto info = std::find_if(known.begin(), known.end(),
                                   [&](const TermInfo& t) { return t.name == term.name; });
    if (info == known.end()) {
      std::vector<std::string_view> names;
      names.reserve(known.size());
      for (const TermInfo& each : known) names.push_back(each.name);
      throw BadEvent(cat(traits_.name, " has no term ", text::quote(term.name),
                         text::did_you_mean(term.name, names)));
    }
    const bool long_event = traits_.amd && term.name == "event";
    const std::uint64_t most = arch::low_bits(long_event ? 12 : info->field.width);
    if (term.value > most) {
      throw BadEvent(cat(term.name, '=', text::hex(term.value), " is too large; the most is ",
                         text::hex(most)));
    }
    if (info->word == &Encoding::extra && encoding.extra != 0) {
      throw BadEvent("offcore_rsp, ldlat and config1 are one value; give only one of them");
    }
    encoding.*info->word |= info->field.holding(term.value);
    if (long_event) encoding.code |= EventSelect::amd_event_high.holding(term.value >> 8);
  }
  return encoding;
}

OrRefusal<Encoding> X86Catalog::encode(const VendorEvent& event) const {
  return libpfm::encode(traits_.libpfm_name, event.name);
}

std::vector<VendorName> X86Catalog::vendor_names() const {
  return libpfm::names(traits_.libpfm_name);
}

}  // namespace pmusim::driver::x86
