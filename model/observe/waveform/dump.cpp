#include "model/observe/waveform/dump.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <numeric>
#include <utility>

#include "model/arch/text.hpp"
#include "model/observe/gtkw.hpp"

namespace pmusim::model::waveform {
namespace {

using text::cat;

/// Fills a short block.
constexpr std::uint64_t constant_word = 0;

/// Letters and digits only, so that no reader can take one for a keyword or a time.
std::string identifier(std::size_t index) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZacdefghijklmnopqtuvwy";
  std::string code(1, letters[index % letters.size()]);
  return index < letters.size() ? code : identifier(index / letters.size() - 1) + code;
}

/// A string value ends at a space, so such bytes become octal escapes, which viewers undo.
std::string escaped(std::string_view words) {
  std::string out;
  for (const char c : words) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > ' ' && byte < 0x7f && c != '\\' && c != '$') {
      out += c;
    } else {
      out += '\\';
      for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
  return out;
}

/// Writes `value` in binary, a byte at a time and up to seven characters past the end it returns.
char* put_binary(char* out, std::uint64_t value) {
  static constexpr auto digits = [] {
    std::array<std::array<char, 8>, 256> table{};
    for (unsigned byte = 0; byte < table.size(); ++byte) {
      for (unsigned bit = 0; bit < 8; ++bit)
        table[byte][7 - bit] = (byte >> bit & 1) != 0 ? '1' : '0';
    }
    return table;
  }();
  const int width = 64 - std::countl_zero(value | 1);
  value <<= 64 - width;
  for (int done = 0; done < width; done += 8, value <<= 8) {
    std::memcpy(out + done, digits[value >> 56].data(), 8);
  }
  return out + width;
}

std::vector<std::string_view> split_scope(std::string_view scope) {
  std::vector<std::string_view> parts;
  while (!scope.empty()) {
    parts.push_back(scope.substr(0, scope.find('.')));
    scope.remove_prefix(std::min(scope.size(), parts.back().size() + 1));
  }
  return parts;
}

}  // namespace

bool Dump::add(Probe probe) {
  if (header_size_ != 0) {
    constexpr std::size_t keywords = 80;  // Of a variable, and of a scope that is new.
    const std::size_t size = keywords + probe.scope.size() + probe.name.size();
    if (size > header_spare_) return false;
    header_spare_ -= size;
    header_is_stale_ = true;
  }
  const std::size_t index = probes_.size();
  const Probe& added = probes_.emplace_back(std::move(probe));
  Wire& wire = wires_.emplace_back(Wire{&added, added.word, added.field.mask()});
  wire.ending_size = (identifier(index) + '\n').copy(wire.ending.data(), wire.ending.size());
  if (blocks_.empty() || index == blocks_.back().first_wire + Block::size ||
      added.version != blocks_.back().version) {
    blocks_.emplace_back(Block{index, added.version}).words.fill(&constant_word);
  }
  blocks_.back().words[index - blocks_.back().first_wire] = wire.word;
  if (added.landmark) landmarks_.push_back(index);
  return true;
}

std::string Dump::header(std::size_t padded_to) const {
  // A scope may be opened only once, so its probes are declared together.
  std::vector<std::size_t> order(probes_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return split_scope(probes_[a].scope) < split_scope(probes_[b].scope);
  });

  std::string out = cat("$version pmusim $end\n$comment ", escaped(cpu_),
                        "; one time unit is one cycle $end\n$timescale 1ns $end\n$scope module ",
                        top_scope, " $end\n");
  std::vector<std::string_view> open;
  const auto enter = [&](const std::vector<std::string_view>& scope) {
    while (open.size() > scope.size() || !std::equal(open.begin(), open.end(), scope.begin())) {
      out += "$upscope $end\n";
      open.pop_back();
    }
    while (open.size() < scope.size()) {
      open.push_back(scope[open.size()]);
      out += cat("$scope module ", open.back(), " $end\n");
    }
  };
  const bool plain = dialect_ == VcdDialect::plain;
  for (const std::size_t index : order) {
    const Probe& probe = probes_[index];
    enter(split_scope(probe.scope));
    const std::string range = bit_range(probe, plain);
    const std::string type = !probe.label ? cat("wire ", probe.field.width)
                             : plain      ? cat("reg ", 8 * plain_text_length)
                                          : "string 1";
    out += cat("$var ", type, ' ', identifier(index), ' ', probe.name, range.empty() ? "" : " ",
               range, " $end\n");
  }
  enter({});
  constexpr std::string_view ending = "$upscope $end\n$enddefinitions $end\n";
  while (out.size() + ending.size() < padded_to) {
    const std::size_t line = std::min<std::size_t>(padded_to - out.size() - ending.size(), 100);
    out += std::string(line - 1, ' ') + '\n';
  }
  return out += ending;
}

bool Dump::has_landmark() const {
  return !last_time_ || std::any_of(landmarks_.begin(), landmarks_.end(), [&](std::size_t index) {
    return (*wires_[index].word & wires_[index].mask) != wires_[index].shown;
  });
}

inline unsigned Dump::Block::take_changes() {
  if (version != nullptr && std::exchange(version_seen, *version) == *version) return 0;
  std::uint64_t difference = 0;
  for (std::size_t n = 0; n < size; ++n) difference |= *words[n] ^ seen[n];
  if (difference == 0) return 0;
  unsigned changes = 0;
  for (std::size_t n = 0; n < size; ++n) {
    changes |= unsigned{std::exchange(seen[n], *words[n]) != *words[n]} << n;
  }
  return changes;
}

inline void Dump::write_time(Cycle cycle) {
  if (std::exchange(last_time_, cycle) == cycle) return;
  constexpr std::size_t longest_time = 20;
  char* out = make_room(longest_time + 2);
  *out++ = '#';
  out = std::to_chars(out, out + longest_time, cycle).ptr;
  *out++ = '\n';
  used_ = static_cast<std::size_t>(out - text_.data());
}

void Dump::extend_to(Cycle time) {
  if (last_time_ < time) write_time(time);
}

void Dump::write_first_wire(Cycle cycle) {
  write_time(cycle);
  blocks_.front().seen.front() = *wires_.front().word;
  write_wire(wires_.front(), false);
}

void Dump::write_changes(Cycle cycle) {
  const bool is_first = !last_time_;
  write_time(cycle);
  if (is_first) {
    start_ = cycle;
    put("$dumpvars\n");
    for (Wire& wire : wires_) write_wire(wire, true);
    put("$end\n");
  }
  for (Block& block : blocks_) {
    for (unsigned changes = block.take_changes(); changes != 0; changes &= changes - 1) {
      write_wire(wires_[block.first_wire + static_cast<std::size_t>(std::countr_zero(changes))],
                 false);
    }
  }
}

inline void Dump::write_wire(Wire& wire, bool always) {
  const std::uint64_t bits = *wire.word & wire.mask;
  if (bits == wire.shown && !always) return;
  wire.has_moved = wire.has_moved || bits != wire.shown;
  wire.shown = bits;

  const Probe& probe = *wire.probe;
  const std::uint64_t value = bits >> probe.field.shift;
  if (probe.label) {
    std::string words = probe.label(value);
    if (words == wire.words && !always) return;
    wire.words = std::move(words);
    write_text(wire.words);
  }
  char* out = make_room(2 + 64 + wire.ending.size());
  if (probe.label) {
    *out++ = ' ';
  } else if (probe.field.width == 1) {
    *out++ = value != 0 ? '1' : '0';
  } else {
    *out++ = 'b';
    out = put_binary(out, value);
    *out++ = ' ';
  }
  std::memcpy(out, wire.ending.data(), wire.ending.size());
  used_ = static_cast<std::size_t>(out - text_.data()) + wire.ending_size;
}

void Dump::write_text(const std::string& words) {
  if (dialect_ == VcdDialect::gtkwave) return put(cat('s', escaped(words.empty() ? "-" : words)));
  // As Verilog keeps a string: the last character in the lowest byte, and zeros in front.
  std::string digits = words.empty() ? "b0" : "b";
  for (const char c : std::string_view(words).substr(0, plain_text_length)) {
    for (int bit = 7; bit >= 0; --bit) digits += (c >> bit & 1) != 0 ? '1' : '0';
  }
  put(digits);
}

inline char* Dump::make_room(std::size_t size) {
  if (size > text_.size() - used_) {
    flush(true);
    text_.resize(std::max(text_.size(), size));
  }
  return text_.data() + used_;
}

void Dump::put(std::string_view text) {
  text.copy(make_room(text.size()), text.size());
  used_ += text.size();
}

void Dump::flush(bool more_follows) {
  if (header_size_ == 0) {
    constexpr std::size_t room_for_later_probes = 1 << 14;
    header_spare_ = more_follows && file_.is_regular() ? room_for_later_probes : 0;
    header_size_ = header().size() + header_spare_;
    file_.write(header(header_size_));
  }
  file_.write({text_.data(), std::exchange(used_, 0)});
}

void Dump::finish() {
  flush(false);
  if (header_is_stale_) file_.write_at(0, header(header_size_));
}

}  // namespace pmusim::model::waveform
