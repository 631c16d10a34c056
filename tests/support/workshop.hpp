// Files, scratch folders and a shell, for tests.
#pragma once

#include <filesystem>
#include <optional>
#include <random>
#include <string>

namespace pmusim::test {

/// A file of the reference data that is not in this tree. A test skips if there is none.
std::optional<std::filesystem::path> reference_data(const std::string& path);
/// A path in the build tree.
std::filesystem::path in_build(const std::string& path);
std::string read_file(const std::filesystem::path& path);
/// A path in the source tree.
std::filesystem::path in_tree(const std::string& path);

/// A scratch folder, in which shell commands find `pmusim` on their PATH.
class Workshop {
 public:
  struct Output {
    int status = 0;
    std::string out;
    std::string err;
  };

  Workshop();
  ~Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  std::filesystem::path path(const std::string& name) const { return folder_ / "work" / name; }
  void write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const { return read_file(path(name)); }
  Output shell(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

/// The same numbers from a seed on every platform, which std's distributions do not promise.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + engine_() % (most - least + 1);
  }
  bool one_in(std::uint64_t odds) { return engine_() % odds == 0; }
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return std::data(items)[engine_() % items.size()];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace pmusim::test
