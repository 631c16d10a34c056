// Text that has to wait for its turn: in memory while it is short, and then in a nameless file.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>

namespace pmusim::cli {

/// Its members throw OutputError. A stream passes that on only if its `exceptions` has badbit.
class Spool : public std::streambuf {
 public:
  void add(std::string_view text);
  /// Gives all the text, in pieces, and forgets it.
  void drain(const std::function<void(std::string_view)>& take);

 private:
  std::streamsize xsputn(const char* text, std::streamsize size) override;
  int_type overflow(int_type character) override;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::string newest_;
};

}  // namespace pmusim::cli
