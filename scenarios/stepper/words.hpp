// Taking a typed command apart.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "model/arch/text.hpp"

namespace pmusim::stepper {

/// A command cannot be carried out. Its message says how to mend it.
using BadCommand = std::invalid_argument;

inline constexpr std::string_view blanks = " \t\r\n";

inline std::string_view trimmed(std::string_view words) {
  words.remove_prefix(std::min(words.find_first_not_of(blanks), words.size()));
  return words.substr(0, words.find_last_not_of(blanks) + 1);
}

/// Takes the first word off `words`.
inline std::string_view take_word(std::string_view& words) {
  words = trimmed(words);
  const std::string_view word = words.substr(0, words.find_first_of(blanks));
  words = trimmed(words.substr(word.size()));
  return word;
}

inline void expect_no_more(std::string_view words) {
  if (!words.empty()) throw BadCommand(text::cat("unexpected ", text::quote(words), "; remove it"));
}

inline bool abbreviates(std::string_view word, std::string_view name) {
  return text::same_name(name.substr(0, word.size()), word);
}

/// The place in `names` of `word`, or of the only name that it abbreviates. `what` is "command".
template <class Names>
std::size_t choose(std::string_view word, const Names& names, std::string_view what) {
  std::vector<std::string_view> matches;
  std::size_t chosen = 0;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (text::same_name(word, names[at])) return at;
    if (!abbreviates(word, names[at])) continue;
    matches.push_back(names[at]);
    chosen = at;
  }
  if (matches.size() == 1) return chosen;
  if (matches.empty()) {
    throw BadCommand(
        text::cat("unknown ", what, ' ', text::quote(word), text::did_you_mean(word, names)));
  }
  throw BadCommand(text::cat(text::quote(word), " could be ", text::listed(matches, " or ")));
}

}  // namespace pmusim::stepper
