// perf's cache events on each generation. What a table does not list is not supported.
#include "pmu/x86/traits.hpp"

namespace pmusim::driver::x86 {
namespace {

using enum Cache;
using enum CacheOperation;

constexpr std::uint64_t none = unsupported;
constexpr AccessAndMiss offcore{0x01b7, 0x01b7};
constexpr AccessAndMiss meaningless{CacheTable::meaningless, CacheTable::meaningless};

struct Row {
  Cache cache;
  CacheOperation operation;
  AccessAndMiss codes;
};

CacheTable amended(CacheTable table, std::initializer_list<Row> rows) {
  for (const auto& [cache, operation, codes] : rows) {
    table.codes[static_cast<std::size_t>(cache)][static_cast<std::size_t>(operation)] = codes;
  }
  return table;
}

CacheTable common() {
  return amended({}, {{l1i, store, meaningless},
                      {itlb, store, meaningless},
                      {itlb, prefetch, meaningless},
                      {branch, load, {0x00c4, 0x00c5}},
                      {branch, store, meaningless},
                      {branch, prefetch, meaningless}});
}

CacheTable through_offcore(CacheTable table, std::initializer_list<Cache> caches) {
  for (const Cache cache : caches) {
    for (std::size_t operation = 0; operation < table.requests.size(); ++operation) {
      if (table.requests[operation] != none)
        table.codes[static_cast<std::size_t>(cache)][operation] = offcore;
    }
  }
  return table;
}

CacheTable core2_table() {
  return amended(common(), {{l1d, load, {0x0f40, 0x0140}},
                            {l1d, store, {0x0f41, 0x0141}},
                            {l1d, prefetch, {0x104e, none}},
                            {l1i, load, {0x0080, 0x0081}},
                            {llc, load, {0x4f29, 0x4129}},
                            {llc, store, {0x4f2a, 0x412a}},
                            {dtlb, load, {0x0f40, 0x0208}},
                            {dtlb, store, {0x0f41, 0x0808}},
                            {itlb, load, {0x00c0, 0x1282}}});
}

CacheTable atom_table() {
  return amended(common(), {{l1d, load, {0x2140, none}},
                            {l1d, store, {0x2240, none}},
                            {l1i, load, {0x0380, 0x0280}},
                            {llc, load, {0x4f29, 0x4129}},
                            {llc, store, {0x4f2a, 0x412a}},
                            {dtlb, load, {0x2140, 0x0508}},
                            {dtlb, store, {0x2240, 0x0608}},
                            {itlb, load, {0x00c0, 0x0282}}});
}

CacheTable nehalem_table() {
  CacheTable table = amended(common(), {{l1d, load, {0x010b, 0x0151}},
                                        {l1d, store, {0x020b, 0x0251}},
                                        {l1d, prefetch, {0x014e, 0x024e}},
                                        {l1i, load, {0x0380, 0x0280}},
                                        {dtlb, load, {0x0f40, 0x0108}},
                                        {dtlb, store, {0x0f41, 0x010c}},
                                        {itlb, load, {0x01c0, 0x20c8}},
                                        {branch, load, {0x00c4, 0x03e8}}});
  table.requests = {0x1, 0xa, 0x30};
  table.llc_responses = {0xf700, 0xf000};
  table.node_responses = {0x7000, 0x2000};
  return through_offcore(table, {llc, node});
}

CacheTable sandy_bridge_table() {
  CacheTable table = amended(common(), {{l1d, load, {0xf1d0, 0x0151}},
                                        {l1d, store, {0xf2d0, 0x0851}},
                                        {l1d, prefetch, {none, 0x024e}},
                                        {l1i, load, {none, 0x0280}},
                                        {dtlb, load, {0x81d0, 0x0108}},
                                        {dtlb, store, {0x82d0, 0x0149}},
                                        {itlb, load, {0x1085, 0x0185}}});
  table.requests = {0x81, 0x102, 0x30};
  table.llc_responses = {0x10000, 0x3fffc00000};
  table.node_responses = {0x1fffc00000, 0x1fff800000};
  return through_offcore(table, {llc, node});
}

CacheTable silvermont_table() {
  CacheTable table = amended(common(), {{l1d, load, {none, 0x0104}},
                                        {l1i, load, {0x0380, 0x0280}},
                                        {dtlb, load, {none, 0x0804}},
                                        {itlb, load, {0x00c0, 0x0282}}});
  table.requests = {0x1, 0x2, 0x30};
  table.llc_responses = {0x10000, 0x3680000000};
  return through_offcore(table, {llc});
}

CacheTable skylake_table() {
  CacheTable table = amended(common(), {{l1d, load, {0x81d0, 0x0151}},
                                        {l1d, store, {0x82d0, none}},
                                        {l1i, load, {none, 0x0283}},
                                        {dtlb, load, {0x81d0, 0x0e08}},
                                        {dtlb, store, {0x82d0, 0x0e49}},
                                        {itlb, load, {0x2085, 0x0e85}}});
  table.requests = {0x1, 0x2, none};
  table.llc_responses = {0x3fc0010000, 0x3ffc020000};
  table.node_responses = {0x1fc4000000, 0x1ff8000000};
  return through_offcore(table, {llc, node});
}

CacheTable amd_table() {
  return amended(common(), {{l1d, load, {0x0040, 0x0141}},
                            {l1d, prefetch, {0x0267, 0x0167}},
                            {l1i, load, {0x0080, 0x0081}},
                            {l1i, prefetch, {0x014b, none}},
                            {llc, load, {0x037d, 0x037e}},
                            {llc, store, {0x017f, none}},
                            {dtlb, load, {0x0040, 0x0746}},
                            {itlb, load, {0x0080, 0x0385}},
                            {branch, load, {0x00c2, 0x00c3}},
                            {node, load, {0xb8e9, 0x98e9}},
                            {node, store, meaningless},
                            {node, prefetch, meaningless}});
}

}  // namespace

CacheTable cache_table(CacheColumn column) {
  switch (column) {
    case CacheColumn::core2:
      return core2_table();
    case CacheColumn::atom:
      return atom_table();
    case CacheColumn::nehalem:
      return nehalem_table();
    case CacheColumn::westmere:
      return amended(nehalem_table(), {{dtlb, load, {0x010b, 0x0108}},
                                       {dtlb, store, {0x020b, 0x010c}},
                                       {itlb, load, {0x01c0, 0x0185}}});
    case CacheColumn::sandy_bridge:
      return sandy_bridge_table();
    case CacheColumn::ivy_bridge:
      return amended(sandy_bridge_table(), {{dtlb, load, {0x81d0, 0x8108}}});
    case CacheColumn::silvermont:
      return silvermont_table();
    case CacheColumn::skylake:
      return skylake_table();
    case CacheColumn::amd:
      break;
  }
  return amd_table();
}

}  // namespace pmusim::driver::x86
