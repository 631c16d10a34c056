// Values that come in from C, checked and turned into the library's own.
#pragma once

#include <stdexcept>
#include <string_view>
#include <vector>

#include "model/arch/text.hpp"
#include "pmusim/pmusim.h"
#include "pmusim/types.hpp"

namespace pmusim::api {

template <class Pointee>
Pointee* not_null(Pointee* pointer, std::string_view name) {
  if (pointer == nullptr) throw std::invalid_argument(text::cat(name, " must not be NULL"));
  return pointer;
}

/// A struct that starts with its size, so that later releases can add to it.
template <class Struct>
const Struct& sized(const Struct* pointer, std::string_view type) {
  if (not_null(pointer, type)->size == sizeof(Struct)) return *pointer;
  throw std::invalid_argument(text::cat("the size of this ", type, " is ", pointer->size,
                                        "; set it to sizeof(", type, "), which is ", sizeof(Struct),
                                        " in this library"));
}

template <class Item>
std::span<const Item> list_of(const Item* items, std::size_t count, std::string_view name) {
  return {count == 0 ? items : not_null(items, name), count};
}

/// C lets any integer pass for an enumerator.
template <class Enum>
Enum enumerator(unsigned value, Enum last, std::string_view type) {
  if (value <= static_cast<unsigned>(last)) return static_cast<Enum>(value);
  throw std::invalid_argument(text::cat(value, " is not a ", type));
}

inline Mode mode_of(unsigned mode) { return enumerator(mode, Mode::kernel, "pmusim_mode"); }
inline BranchKind kind_of(unsigned kind) {
  return enumerator(kind, BranchKind::far, "pmusim_branch_kind");
}

/// Owns the lists of the `Work` that it last made.
class WorkFromC {
 public:
  const Work& convert(const pmusim_work* from) {
    const pmusim_work& given = sized(from, "pmusim_work");
    signals_.clear();
    for (const auto& [signal, value] : list_of(given.signals, given.signal_count, "signals")) {
      signals_.push_back({Signal{signal}, value});
    }
    offcore_.clear();
    for (const auto& [bits, count] : list_of(given.offcore, given.offcore_count, "offcore")) {
      offcore_.push_back({bits, count});
    }
    loads_.clear();
    for (const pmusim_work_load& load : list_of(given.loads, given.load_count, "loads")) {
      loads_.push_back({load.latency, load.address, load.source});
    }
    work_ = {.cycles = given.cycles,
             .mode = mode_of(given.mode),
             .signals = signals_,
             .offcore = offcore_,
             .loads = loads_,
             .marked = given.marked};
    if (given.has_ip) work_.ip = given.ip;
    if (given.has_data_address) work_.data_address = given.data_address;
    if (given.length != 0) work_.length = given.length;
    if (const pmusim_work_branch* branch = given.branch) {
      work_.branch = {kind_of(branch->kind), branch->to, !branch->not_taken, branch->mispredicted};
      if (branch->changes_mode) {
        work_.branch->to_mode = work_.mode == Mode::user ? Mode::kernel : Mode::user;
      }
    }
    return work_;
  }

 private:
  std::vector<SignalLevel> signals_;
  std::vector<OffcoreRequest> offcore_;
  std::vector<Load> loads_;
  Work work_;
};

}  // namespace pmusim::api
