// Every register of a CPU, each defined once by the unit that owns it: its name, fields and faults,
// and what a read or a write does. The table is made before any unit, and serves any number of
// them.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "model/device/description.hpp"

namespace pmusim::model {

class RegisterTable {
 public:
  /// Each function is given the unit.
  struct Behaviour {
    const void* unit_type = nullptr;
    std::function<std::uint64_t(const void*)> read;
    std::function<void(void*, std::uint64_t)> write{};
    std::function<void(void*)> on_read{};
    std::function<bool(const void*)> is_present{};
  };

  template <class Unit>
  class Of;

  template <class Unit>
  static const void* type_of() {
    static char tag;
    return &tag;
  }

  /// Ends the definitions, and gives the registers in order of their numbers.
  std::vector<RegisterInfo> finish();
  /// In that same order.
  const std::vector<Behaviour>& behaviours() const { return behaviours_; }
  /// Its place in that order. Every access asks this, hence the hashing.
  std::optional<std::size_t> place_of(RegisterNumber number) const {
    const Slot& slot = slots_[find_slot(number)];
    return slot.place != Slot::empty ? std::optional<std::size_t>(slot.place) : std::nullopt;
  }
  /// The register that RDPMC reads at `index`.
  std::optional<RegisterNumber> at_rdpmc(std::uint32_t index) const;

 private:
  struct Slot {
    static constexpr std::uint32_t empty = ~0U;
    RegisterNumber number = 0;
    std::uint32_t place = empty;
  };
  static constexpr unsigned slot_bits = 10;

  /// The one that holds `number`, or else the one in which it belongs.
  std::size_t find_slot(RegisterNumber number) const {
    std::size_t at = number * 0x9e3779b9U >> (32 - slot_bits);
    while (slots_[at].place != Slot::empty && slots_[at].number != number)
      at = (at + 1) % slots_.size();
    return at;
  }

  std::array<Slot, 1U << slot_bits> slots_{};
  std::vector<RegisterInfo> infos_;
  std::vector<Behaviour> behaviours_;
  std::vector<std::pair<std::uint32_t, RegisterNumber>> rdpmc_;
};

/// Defines registers of one class of unit. The functions may be pointers to its members.
template <class Unit>
class RegisterTable::Of {
 public:
  Of(RegisterTable& table) : table_(table) {}  // NOLINT(google-explicit-constructor)

  /// A read-only register. Reading must have no effect.
  template <class Read>
  Of& add(RegisterInfo info, Read read) {
    info.read_only = true;
    table_.infos_.push_back(std::move(info));
    table_.behaviours_.push_back({type_of<Unit>(), [read](const void* unit) -> std::uint64_t {
                                    return std::invoke(read, *static_cast<const Unit*>(unit));
                                  }});
    return *this;
  }

  template <class Read, class Write>
  Of& add(RegisterInfo info, Read read, Write write) {
    add(std::move(info), read);
    table_.infos_.back().read_only = false;
    table_.behaviours_.back().write = [write](void* unit, std::uint64_t value) {
      std::invoke(write, *static_cast<Unit*>(unit), value);
    };
    return *this;
  }

  /// One that keeps the bits of `kept`, drops the others, and does nothing else.
  Of& add_storage(RegisterInfo info, std::uint64_t Unit::*word,
                  std::uint64_t kept = ~std::uint64_t{0}) {
    return add(std::move(info), word,
               [word, kept](Unit& unit, std::uint64_t value) { unit.*word = value & kept; });
  }

  // More about the register that was added last.

  Of& at_rdpmc(std::uint32_t index) {
    table_.rdpmc_.emplace_back(index, table_.infos_.back().number);
    return *this;
  }
  /// Called when software reads it, but not for a peek.
  Of& on_read(void (Unit::*watcher)()) {
    table_.behaviours_.back().on_read = [watcher](void* unit) {
      (static_cast<Unit*>(unit)->*watcher)();
    };
    return *this;
  }
  /// At other times an access faults, for the reason in its `why_absent`.
  template <class Test>
  Of& present_if(Test test) {
    table_.behaviours_.back().is_present = [test](const void* unit) {
      return test(*static_cast<const Unit*>(unit));
    };
    return *this;
  }

 private:
  RegisterTable& table_;
};

/// The bits that some fields cover.
std::uint64_t bits_of(const std::vector<FieldInfo>& fields);

}  // namespace pmusim::model
