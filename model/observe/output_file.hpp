// A file that appears whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace pmusim::model {

class OutputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Where writing to a path ends up, once links are followed, even to a file that is not there yet.
struct Destination {
  explicit Destination(const std::filesystem::path& written);

  std::filesystem::path path;
  /// One of this process's own, for `-` (standard output), /dev/stderr, /dev/fd/3 and the like.
  std::optional<int> descriptor;
};

/// Written under a temporary name, and renamed by `commit`; a file that it replaces keeps its mode.
/// A device, a pipe or an open descriptor is written as it is.
/// Every member but the destructor throws OutputError if it cannot write.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  bool is_regular() const { return !target_.empty(); }

  void write(std::string_view bytes);
  /// Overwrites what was written earlier, such as a header. Needs a file that can seek.
  void write_at(std::uint64_t offset, std::string_view bytes);
  void commit();

  /// Removes this process's temporary files. Safe in a signal handler.
  static void remove_unfinished() noexcept;

 private:
  void share(int descriptor);
  void open_temporary(const std::filesystem::path& target);
  void flush();
  void write_through(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::string temporary_;
  int descriptor_ = -1;
  std::int64_t start_ = 0;  ///< Where a shared descriptor stood.
  std::string buffer_;
};

}  // namespace pmusim::model
