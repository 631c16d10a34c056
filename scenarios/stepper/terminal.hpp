// A prompt with line editing, history and completion, from libedit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct editline;
struct history;

namespace pmusim::stepper {

inline constexpr std::string_view prompt = "(pmusim) ";

class Terminal {
 public:
  /// The words that may follow those typed so far.
  using Vocabulary = std::function<std::vector<std::string_view>(std::string_view earlier)>;

  explicit Terminal(Vocabulary vocabulary);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  /// Nothing after Ctrl-D. Ctrl-C starts the line afresh.
  std::optional<std::string> read_line();

 private:
  unsigned char complete();

  Vocabulary vocabulary_;
  std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace pmusim::stepper
