#include "model/observe/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "model/arch/text.hpp"

namespace pmusim::model {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = 1 << 16;

/// What a signal handler has to remove. A forked worker inherits its parent's, and must spare them.
struct Unfinished {
  std::atomic<const char*> path;
  std::atomic<pid_t> owner;
};
std::array<Unfinished, 16> unfinished;

void replace_unfinished(const char* old_path, const char* new_path) {
  for (Unfinished& slot : unfinished) {
    const char* expected = old_path;
    if (!slot.path.compare_exchange_strong(expected, new_path)) continue;
    slot.owner = getpid();
    return;
  }
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;  // Opening the file reports whatever is wrong with it.
  const fs::file_status status = fs::status(path_, ignored);
  if (path_.empty() || path_.native().starts_with("/dev/std") ||
      (fs::exists(status) && !fs::is_regular_file(status))) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else if (!fs::exists(status) || access(path_.c_str(), W_OK) == 0) {
    static std::atomic<unsigned> files_opened;
    target_ = fs::exists(status) ? fs::canonical(path_) : fs::absolute(path_);
    temporary_ =
        target_.parent_path() / text::cat(".pmusim-", getpid(), '-', files_opened++, ".part");
    replace_unfinished(nullptr, temporary_.c_str());
    descriptor_ =
        open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0) replace_unfinished(temporary_.c_str(), nullptr);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  replace_unfinished(temporary_.c_str(), nullptr);
}

void OutputFile::fail() const {
  const int error = errno;
  throw OutputError(text::cat("cannot write ", text::quote(path_.string()), ": ",
                              std::strerror(error),
                              error == ENOENT   ? "; create its folder first"
                              : error == ENOSPC ? "; free some space"
                                                : "; choose another path"));
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > buffer_size) flush();
  if (bytes.size() >= buffer_size) {
    write_through(bytes);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void OutputFile::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::write_at(std::uint64_t offset, std::string_view bytes) {
  flush();
  const ssize_t written =
      pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (written != static_cast<ssize_t>(bytes.size())) fail();
}

void OutputFile::commit() {
  flush();
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (is_regular() && rename(temporary_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::remove_unfinished() noexcept {
  for (const Unfinished& slot : unfinished) {
    const char* const path = slot.path;
    if (path != nullptr && slot.owner == getpid()) unlink(path);
  }
}

}  // namespace pmusim::model
