// The few text helpers that every layer's messages need.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pmusim::text {

inline void append(std::string& out, std::string_view part) { out += part; }
inline void append(std::string& out, char part) { out += part; }
inline void append(std::string& out, std::integral auto part) { out += std::to_string(part); }

/// Strings, characters and integers, one after another.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

inline std::string hex_digits(std::uint64_t value, std::size_t at_least = 1) {
  std::array<char, 16> buffer{};
  std::string digits(buffer.data(),
                     std::to_chars(buffer.data(), buffer.data() + 16, value, 16).ptr);
  return std::string(at_least - std::min(at_least, digits.size()), '0') + digits;
}

inline std::string hex(std::uint64_t value) { return cat("0x", hex_digits(value)); }

/// 1234567 as "1,234,567".
inline std::string grouped(std::uint64_t value) {
  return value < 1000
             ? std::to_string(value)
             : cat(grouped(value / 1000), ',', std::to_string(1000 + value % 1000).substr(1));
}

/// "1 cycle", "2,000 cycles".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return cat(grouped(count), ' ', noun, count == 1 ? "" : "s");
}

inline std::string padded(std::string_view text, std::size_t width) {
  return cat(text, std::string(width - std::min(width, text.size()), ' '));
}

inline std::string right_aligned(std::string_view text, std::size_t width) {
  return cat(std::string(width - std::min(width, text.size()), ' '), text);
}

/// A user's words inside a message: on one line, and cut short if they are very long.
inline std::string printable(std::string_view words, std::size_t longest = 200) {
  std::size_t end = std::min(words.size(), longest);
  while (end > 0 && end < words.size() && (words[end] & 0xc0) == 0x80) --end;
  std::string out;
  for (const char c : words.substr(0, end)) {
    const auto code = static_cast<unsigned char>(c);
    out += code < 0x20 || code == 0x7f ? cat("\\x", hex_digits(code, 2)) : std::string(1, c);
  }
  return end < words.size() ? cat(out, "...") : out;
}

inline std::string quote(std::string_view words) { return cat('"', printable(words), '"'); }

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

inline std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = lower(c);
  return out;
}

/// Names of CPUs, registers, events and signals ignore letter case.
constexpr bool same_name(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower(x) == lower(y); });
}

/// "a, b and c".
template <class Words>
std::string listed(const Words& words, std::string_view last_separator = " and ") {
  std::string out;
  std::size_t index = 0;
  for (const auto& word : words) {
    if (index > 0) out += index + 1 == std::size(words) ? last_separator : ", ";
    out += word;
    ++index;
  }
  return out;
}

/// Edits from one name to another, ignoring case. Swapping two neighbours is one edit.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// The name that `wrong` was probably meant to be, if one is close.
inline std::optional<std::string_view> close_name(std::string_view wrong,
                                                  const std::vector<std::string_view>& names) {
  const std::string typed = lower(wrong.substr(0, 100));
  std::optional<std::string_view> nearest;
  std::size_t least = 0;
  for (const std::string_view name : names) {
    const std::string known = lower(name.substr(0, 100));
    const std::size_t shorter = std::min(typed.size(), known.size());
    const std::size_t edits = edit_distance(typed, known);
    // A name cut short, run on or without its prefix is nearer than its count of edits says.
    const bool is_part = (shorter >= 3 && (known.starts_with(typed) || typed.starts_with(known))) ||
                         (shorter >= 4 && known.find(typed) != std::string::npos) ||
                         known.ends_with('.' + typed);
    const bool is_slip = edits < typed.size() && edits <= std::max<std::size_t>(1, shorter / 3);
    const std::size_t distance = is_part ? edits : edits * 3;
    if ((is_part || is_slip) && (!nearest || distance < least)) {
      nearest = name;
      least = distance;
    }
  }
  return nearest;
}

/// `; did you mean "x"?` if one of `names` is close, and else `otherwise`.
template <class Names>
std::string did_you_mean(std::string_view wrong, const Names& names, std::string_view otherwise) {
  const auto close = close_name(wrong, {std::begin(names), std::end(names)});
  return close ? cat("; did you mean ", quote(*close), '?') : std::string(otherwise);
}

/// `; did you mean "x"?` if one of `names` is close, else `; the choices are a, b and c.`, or
/// nothing if there are none.
template <class Names>
std::string did_you_mean(std::string_view wrong, const Names& names) {
  constexpr std::size_t most_listed = 32, examples = 8;
  const std::size_t count = std::size(names);
  std::vector<std::string> shown;
  for (const std::string_view name : names) {
    if (count <= most_listed || shown.size() < examples) shown.push_back(printable(name));
  }
  const std::string choices = count > most_listed ? cat(grouped(count), " choices include ")
                              : count == 1        ? "only choice is "
                                                  : "choices are ";
  return did_you_mean(wrong, names, count == 0 ? "" : cat("; the ", choices, listed(shown), '.'));
}

/// Decimal, 0x hex or 0b binary, with optional `_` between digits. Nothing if it needs 65 bits.
inline std::optional<std::uint64_t> parse_unsigned(std::string_view number, int base = 10) {
  if (same_name(number.substr(0, 2), "0x")) {
    base = 16;
    number.remove_prefix(2);
  } else if (base == 10 && same_name(number.substr(0, 2), "0b")) {
    base = 2;
    number.remove_prefix(2);
  }
  if (number.starts_with('_') || number.ends_with('_')) return std::nullopt;
  std::string digits(number);
  std::erase(digits, '_');
  std::uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace pmusim::text
