#include "model/observe/vcd_writer.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <charconv>
#include <cstring>
#include <utility>

#include "model/arch/text.hpp"
#include "model/observe/gtkw.hpp"

namespace pmusim::model {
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

VcdWriter::VcdWriter(Device& device, const std::filesystem::path& path, CycleWindow window,
                     VcdDialect dialect)
    : device_(device),
      window_(window),
      dialect_(dialect),
      trigger_(window.from_pmi, device.pmis()),
      file_(path) {
  if (file_.is_regular()) save_file_.emplace(save_file_for(path));
  add_own_probes();
  for (std::size_t index = 0; index < probes_.size(); ++index) {
    Wire& wire = wires_.emplace_back(Wire{probes_[index].word, probes_[index].field.mask()});
    wire.ending_size = (identifier(index) + '\n').copy(wire.ending.data(), wire.ending.size());
    if (blocks_.empty() || index == blocks_.back().first_wire + Block::size ||
        probes_[index].version != blocks_.back().version) {
      blocks_.emplace_back(Block{index, probes_[index].version}).words.fill(&constant_word);
    }
    blocks_.back().words[index - blocks_.back().first_wire] = wire.word;
    if (probes_[index].landmark) landmarks_.push_back(index);
  }
  write_header();
  device.watch(*this);
}

void VcdWriter::add_own_probes() {
  probes_.push_back({"", "summarised", &summarised_, arch::Flag{0}, "totals"});
  const std::vector<std::string>& counters = device_.cpu().counters;
  for (Probe& probe : device_.probes()) {
    const auto counter = std::find(counters.begin(), counters.end(), probe.name);
    probes_.push_back(probe);
    if (counter == counters.end()) continue;
    owners_.resize(counters.size());
    const Owner& owner = owners_[static_cast<std::size_t>(counter - counters.begin())];
    probes_.push_back(
        {probe.scope,
         probe.name + "_event",
         &owner.changes,
         {},
         probe.group,
         false,
         [&owner](std::uint64_t) { return owner.event.empty() ? "-" : owner.event; }});
  }
}

void VcdWriter::write_header() {
  // A scope may be opened only once, so its probes are declared together.
  std::vector<std::size_t> order(probes_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return split_scope(probes_[a].scope) < split_scope(probes_[b].scope);
  });

  std::string header = cat("$version pmusim $end\n$comment ", device_.cpu().name,
                           "; one time unit is one cycle $end\n$timescale 1ns $end\n$scope module ",
                           top_scope, " $end\n");
  std::vector<std::string_view> open;
  const auto enter = [&](const std::vector<std::string_view>& scope) {
    while (open.size() > scope.size() || !std::equal(open.begin(), open.end(), scope.begin())) {
      header += "$upscope $end\n";
      open.pop_back();
    }
    while (open.size() < scope.size()) {
      open.push_back(scope[open.size()]);
      header += cat("$scope module ", open.back(), " $end\n");
    }
  };
  for (const std::size_t index : order) {
    const Probe& probe = probes_[index];
    enter(split_scope(probe.scope));
    const std::string range = bit_range(probe);
    header +=
        cat("$var ",
            probe.label ? (dialect_ == VcdDialect::plain ? "reg 1024" : "string 1")
                        : cat("wire ", probe.field.width),
            ' ', identifier(index), ' ', probe.name, range.empty() ? "" : " ", range, " $end\n");
  }
  enter({});
  header += "$upscope $end\n$enddefinitions $end\n";
  put(header);
}

void VcdWriter::on_happening(Cycle cycle, const Happening& happening) {
  if (!trigger_.has_fired() && trigger_.fires(happening)) {
    window_.first += std::min(cycle, never - window_.first);
    window_.last += std::min(cycle, never - window_.last);
  }
  if (has_started() && !first_pmi_ && std::holds_alternative<happening::PmiRaised>(happening))
    first_pmi_ = cycle;
  const auto* decision = std::get_if<arch::Decision>(&happening);
  if (decision == nullptr) return;
  const bool placed = decision->kind == arch::Decision::Kind::place;
  if (!placed && decision->kind != arch::Decision::Kind::remove) return;
  for (std::size_t index = 0; index < owners_.size(); ++index) {
    if (device_.cpu().counters[index] != decision->counter) continue;
    owners_[index] = {owners_[index].changes + 1, placed ? decision->event : ""};
  }
}

Cycle VcdWriter::next_visit(Cycle now) const {
  if (!has_started()) return never;
  if (now < window_.first) return window_.first;
  return now <= window_.last ? now + 1 : never;
}

bool VcdWriter::has_landmark() const {
  return std::any_of(landmarks_.begin(), landmarks_.end(), [&](std::size_t index) {
    return (*wires_[index].word & wires_[index].mask) != wires_[index].shown;
  });
}

void VcdWriter::on_settled(Cycle cycle) {
  if (!has_started()) return;
  summarised_ = cycle < window_.first || cycle > window_.last;
  ever_summarised_ = ever_summarised_ || summarised_ != 0;
  const bool whole = summarised_ == 0 || !last_dump_ || has_landmark();
  if (whole || summarised_ != wires_.front().shown) dump(cycle, whole);
}

inline unsigned VcdWriter::Block::take_changes() {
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

/// Writes the wires that have changed: all of them, or only `summarised`.
void VcdWriter::dump(Cycle cycle, bool whole) {
  const bool first = !last_dump_;
  if (last_dump_ != cycle) {
    constexpr std::size_t longest_time = 20;
    char* out = make_room(longest_time + 2);
    *out++ = '#';
    out = std::to_chars(out, out + longest_time, cycle).ptr;
    *out++ = '\n';
    used_ = static_cast<std::size_t>(out - text_.data());
  }
  last_dump_ = cycle;
  if (!whole) {
    blocks_.front().seen.front() = summarised_;
    return dump_wire(0, false);
  }

  if (first) {
    put("$dumpvars\n");
    for (std::size_t index = 0; index < wires_.size(); ++index) dump_wire(index, true);
    put("$end\n");
  }
  for (Block& block : blocks_) {
    for (unsigned changes = block.take_changes(); changes != 0; changes &= changes - 1) {
      dump_wire(block.first_wire + static_cast<std::size_t>(std::countr_zero(changes)), false);
    }
  }
}

inline void VcdWriter::dump_wire(std::size_t index, bool always) {
  Wire& wire = wires_[index];
  const std::uint64_t value = *wire.word & wire.mask;
  if (value == wire.shown && !always) return;
  wire.has_moved = wire.has_moved || value != wire.shown;
  wire.shown = value;
  write_value(index);
}

inline void VcdWriter::write_value(std::size_t index) {
  const Probe& probe = probes_[index];
  const Wire& wire = wires_[index];
  const std::uint64_t value = wire.shown >> probe.field.shift;
  if (probe.label && dialect_ == VcdDialect::plain) {
    put("b0");
    for (const char c : probe.label(value).substr(0, 127)) {
      put(std::bitset<8>(static_cast<unsigned char>(c)).to_string());
    }
  } else if (probe.label) {
    put(cat('s', escaped(probe.label(value))));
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

inline char* VcdWriter::make_room(std::size_t size) {
  if (size > text_.size() - used_) {
    file_.write({text_.data(), std::exchange(used_, 0)});
    text_.resize(std::max(text_.size(), size));
  }
  return text_.data() + used_;
}

void VcdWriter::put(std::string_view text) {
  text.copy(make_room(text.size()), text.size());
  used_ += text.size();
}

void VcdWriter::finish() {
  const Cycle end = device_.now();
  on_settled(end);
  dump(end, true);
  file_.write({text_.data(), used_});
  // Counters that were never used would push the rest off the viewer's first screen.
  for (std::size_t index = 0; index < probes_.size(); ++index) {
    if (probes_[index].group == "counters" && !wires_[index].has_moved) probes_[index].group = {};
  }
  if (save_file_) save_file_->write(save_file_text(file_.path(), probes_, first_pmi_, end));
  file_.commit();
  if (save_file_) save_file_->commit();
}

}  // namespace pmusim::model
