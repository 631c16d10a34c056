#include "scenarios/programs/trace_reader.hpp"

#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <utility>

#include "model/arch/text.hpp"
#include "scenarios/programs/trace_format.hpp"

namespace pmusim::program {
namespace {

using text::cat;
using trace_format::Tag;

class TraceReader {
 public:
  TraceReader(const std::filesystem::path& path, Listener& listener)
      : path_(path), file_(path, std::ios::binary), listener_(listener) {}

  void replay();

 private:
  [[noreturn]] void fail(std::string_view what) const {
    throw ProgramError(cat("the trace ", text::quote(path_.string()), ' ', what));
  }
  [[noreturn]] void fail_damaged(const char* why) const {
    fail(cat("is damaged in chunk ", chunks_, ": ", why, "; copy or record it again"));
  }
  void require(bool condition, const char* otherwise) const {
    if (!condition) fail_damaged(otherwise);
  }

  std::string read_bytes(std::size_t count);
  std::uint32_t read_word();
  void read_header();
  void read_chunk();

  std::uint64_t number(std::uint64_t most = std::numeric_limits<std::uint64_t>::max());
  ThreadId thread_id() { return static_cast<ThreadId>(number(0x7fffffff)); }
  std::string bytes(std::size_t longest);
  std::uint64_t next_tag();
  void take(Tag tag);
  void define();
  std::uint64_t run_blocks();

  std::filesystem::path path_;
  std::ifstream file_;
  Listener& listener_;
  std::uint32_t chunks_ = 0;
  std::string chunk_;
  std::string_view rest_;
  std::vector<Block> blocks_;
  bool has_thread_ = false;
};

std::string TraceReader::read_bytes(std::size_t count) {
  std::string data(count, '\0');
  if (!file_.read(data.data(), static_cast<std::streamsize>(count))) {
    fail("is cut short; copy or record it again");
  }
  return data;
}

std::uint32_t TraceReader::read_word() {
  std::uint32_t word = 0;
  for (const char byte : read_bytes(4)) {
    word = word >> 8 | std::uint32_t{static_cast<std::uint8_t>(byte)} << 24;
  }
  return word;
}

void TraceReader::read_header() {
  std::string magic(trace_format::magic.size(), '\0');
  if (file_) file_.read(magic.data(), static_cast<std::streamsize>(magic.size()));
  if (!file_.is_open() || file_.bad()) fail(cat("cannot be read: ", std::strerror(errno)));
  magic.resize(static_cast<std::size_t>(file_.gcount()));
  if (!trace_format::magic.starts_with(magic)) {
    fail("is not one of pmusim's; make one with `pmusim stat --save-trace FILE -- PROGRAM`");
  }
  const std::uint32_t version = read_word();
  if (version != trace_format::version) {
    fail(cat("has format version ", version, ", and this pmusim reads version ",
             trace_format::version, "; it is damaged, or needs a newer pmusim"));
  }
}

void TraceReader::read_chunk() {
  require(read_word() == chunks_++, "it is out of order");
  const std::uint32_t stored = read_word();
  require(stored <= trace_format::largest_chunk, "it is too long");
  const std::string frame = read_bytes(stored);
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  require(size != 0 && size <= trace_format::largest_chunk, "it has no valid size");
  chunk_.resize(size);
  require(ZSTD_decompress(chunk_.data(), size, frame.data(), frame.size()) == size,
          "it does not decompress to its checksum");
  rest_ = chunk_;
}

inline std::uint64_t TraceReader::number(std::uint64_t most) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(!rest_.empty() && shift < 64, "a number does not end");
    const auto byte = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  require(value <= most, "a number is out of range");
  return value;
}

std::string TraceReader::bytes(std::size_t longest) {
  const std::size_t size = number(longest);
  require(size <= rest_.size(), "a string does not end");
  std::string data(rest_.substr(0, size));
  rest_.remove_prefix(size);
  return data;
}

std::uint64_t TraceReader::next_tag() {
  if (rest_.empty()) read_chunk();
  return number();
}

void TraceReader::define() {
  const std::size_t slot = number(trace_format::slots - 1);
  const Address start = number();
  const std::string stored = bytes(Block::most_instructions);
  const std::vector<std::uint8_t> lengths(stored.begin(), stored.end());
  const auto is_possible = [](std::uint8_t length) { return length >= 1 && length <= 15; };
  require(!lengths.empty() && std::all_of(lengths.begin(), lengths.end(), is_possible),
          "a block has impossible instructions");
  const auto kind = trace_format::branch_kinds[number(trace_format::branch_kinds.size() - 1)];
  if (slot >= blocks_.size()) blocks_.resize(slot + 1);
  blocks_[slot] = Block(start, lengths, kind, number());
}

/// Gives the first tag that is not a run.
std::uint64_t TraceReader::run_blocks() {
  std::array<RetiredBlock, 256> retired;
  std::size_t count = 0;
  std::uint64_t tag = next_tag();
  for (; tag >= trace_format::first_run_tag; tag = next_tag()) {
    const std::uint64_t slot = (tag - trace_format::first_run_tag) / 2;
    require(slot < blocks_.size() && blocks_[slot].size() != 0, "a block is not defined");
    require(has_thread_, "a block runs outside any thread");
    const Block& block = blocks_[slot];
    const std::array direct{block.target(), block.end()};
    retired[count++] = {&block, block.is_indirect() ? number() : direct[tag % 2]};
    if (count == retired.size()) listener_.on_blocks({retired.data(), std::exchange(count, 0)});
  }
  listener_.on_blocks({retired.data(), count});
  return tag;
}

void TraceReader::take(Tag tag) {
  if (tag == Tag::define) {
    define();
  } else if (tag == Tag::mapping) {
    listener_.on_mapping({number(), number(), number(), bytes(8192), bytes(20)});
  } else if (tag == Tag::thread) {
    has_thread_ = true;
    listener_.on_thread(thread_id());
  } else {
    require(tag == Tag::thread_exit && has_thread_, "a record is unknown or out of place");
    has_thread_ = false;
    listener_.on_thread_exit();
  }
}

void TraceReader::replay() {
  read_header();
  require(next_tag() == static_cast<std::uint64_t>(Tag::start), "it has no start");
  listener_.on_start({thread_id(), bytes(15), bytes(trace_format::largest_chunk)});
  for (Tag tag{}; (tag = static_cast<Tag>(run_blocks())) != Tag::end;) take(tag);
  const Ending ending{static_cast<unsigned>(number(255)), static_cast<unsigned>(number(127)),
                      number(), number(1) != 0, number()};
  require(rest_.empty() && file_.peek() == EOF, "something follows its end");
  listener_.on_end(ending);
}

}  // namespace

void replay_trace(const std::filesystem::path& path, Listener& listener) {
  TraceReader(path, listener).replay();
}

}  // namespace pmusim::program
