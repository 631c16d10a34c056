#include "model/observe/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <tuple>
#include <utility>

#include "model/arch/text.hpp"

namespace pmusim::model {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = 1 << 16;
constexpr int most_links = 40;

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

Destination::Destination(const fs::path& written) {
  if (written == "-") descriptor = STDOUT_FILENO;
  std::error_code ignored;  // Opening the file reports whatever is wrong with it.
  const fs::path own_descriptors = fs::weakly_canonical("/proc/self/fd", ignored);
  path = fs::absolute(written, ignored);
  for (int links = 0; links < most_links && !descriptor; ++links) {
    const fs::path folder = fs::weakly_canonical(path.parent_path(), ignored);
    if (!folder.empty()) path = folder / path.filename();
    const auto number = text::parse_unsigned(path.filename().native());
    if (folder == own_descriptors && number && *number <= INT_MAX) {
      descriptor = static_cast<int>(*number);
    } else if (fs::is_symlink(path, ignored)) {
      path = folder / fs::read_symlink(path, ignored);
    } else {
      return;
    }
  }
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  const Destination destination(path_);
  std::error_code ignored;  // Opening the file reports whatever is wrong with it.
  const fs::file_type type = fs::status(path_, ignored).type();
  if (destination.descriptor) {
    share(*destination.descriptor);
  } else if (path_.empty() ||
             (type != fs::file_type::regular && type != fs::file_type::not_found)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (type == fs::file_type::not_found || access(path_.c_str(), W_OK) == 0) {
    open_temporary(destination.path);
  }
  if (descriptor_ < 0) fail();
}

void OutputFile::share(int descriptor) {
  if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    errno = EBADF;
    return;
  }
  start_ = std::max<off_t>(lseek(descriptor, 0, SEEK_CUR), 0);
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void OutputFile::open_temporary(const fs::path& target) {
  static std::atomic<unsigned> files_opened;
  struct stat old {};
  const bool replaces = stat(target.c_str(), &old) == 0;
  target_ = target;
  temporary_ = target.parent_path() / text::cat(".pmusim-", getpid(), '-', files_opened++, ".part");
  replace_unfinished(nullptr, temporary_.c_str());
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                     replaces ? 0600 : 0666);
  if (descriptor_ < 0) {
    replace_unfinished(temporary_.c_str(), nullptr);
  } else if (replaces) {
    // Only root may give a file away, and some file systems have no modes; neither stops a run.
    std::ignore = fchown(descriptor_, old.st_uid, old.st_gid);
    fchmod(descriptor_, old.st_mode & 0777);
  }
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
  // What was printed earlier comes first, if both go to one place.
  if (!is_regular()) std::fflush(stdout);
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::write_at(std::uint64_t offset, std::string_view bytes) {
  flush();
  if ((fcntl(descriptor_, F_GETFL) & O_APPEND) != 0) {
    errno = ESPIPE;  // Linux would put the bytes at the end.
    fail();
  }
  const ssize_t written =
      pwrite(descriptor_, bytes.data(), bytes.size(), start_ + static_cast<off_t>(offset));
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
