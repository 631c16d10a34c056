// The driver's answer when it will not do something.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pmusim::driver {

enum class Errno : std::uint8_t {
  invalid,
  no_such_event,
  not_supported,
  no_device,
  not_open,
  exists,
  too_many,
  no_data
};

/// In the order of `Errno`.
inline constexpr std::array<std::string_view, 8> errno_names{
    "EINVAL", "ENOENT", "EOPNOTSUPP", "ENODEV", "EBADF", "EEXIST", "EMFILE", "ENODATA"};

constexpr std::string_view name_of(Errno error) {
  return errno_names[static_cast<std::size_t>(error)];
}

struct Refusal {
  Errno error = Errno::invalid;
  std::string reason;                   ///< A sentence without its full stop.
  std::vector<std::string> conflict{};  ///< The smallest set of events that clash, by name.
};

template <class Value>
using OrRefusal = std::variant<Value, Refusal>;

}  // namespace pmusim::driver
