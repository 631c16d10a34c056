#include "scenarios/cli/spool.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include "model/arch/text.hpp"
#include "model/observe/output_file.hpp"

namespace pmusim::cli {
namespace {

[[noreturn]] void fail_to_spool() {
  throw model::OutputError(
      text::cat("cannot keep a long output in the temporary folder: ", std::strerror(errno)));
}

}  // namespace

void Spool::add(std::string_view text) {
  constexpr std::size_t most_in_memory = std::size_t{8} << 20;
  newest_ += text;
  if (newest_.size() < most_in_memory) return;
  if (!file_) file_.reset(std::tmpfile());
  if (!file_ || std::fwrite(newest_.data(), newest_.size(), 1, file_.get()) != 1) fail_to_spool();
  newest_.clear();
}

void Spool::drain(const std::function<void(std::string_view)>& take) {
  if (file_) {
    if (std::fseek(file_.get(), 0, SEEK_SET) != 0) fail_to_spool();
    std::array<char, 1 << 16> block;
    while (const std::size_t size = std::fread(block.data(), 1, block.size(), file_.get()))
      take({block.data(), size});
    if (std::ferror(file_.get()) != 0) fail_to_spool();
    file_.reset();
  }
  if (!newest_.empty()) take(newest_);
  newest_.clear();
}

std::streamsize Spool::xsputn(const char* text, std::streamsize size) {
  add({text, static_cast<std::size_t>(size)});
  return size;
}

Spool::int_type Spool::overflow(int_type character) {
  add(std::string(1, traits_type::to_char_type(character)));
  return character;
}

}  // namespace pmusim::cli
