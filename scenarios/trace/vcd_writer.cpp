#include "scenarios/trace/vcd_writer.hpp"

#include <algorithm>
#include <bit>

#include "model/arch/text.hpp"
#include "scenarios/trace/gtkw.hpp"

namespace pmusim::trace {
namespace {

using text::cat;

/// Letters and digits only, so that no reader can take one for a keyword or a time.
std::string identifier(std::size_t index) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZacdefghijklmnopqtuvwy";
  std::string code(1, letters[index % letters.size()]);
  return index < letters.size() ? code : identifier(index / letters.size() - 1) + code;
}

/// A string value ends at a space, so such bytes become octal escapes, which viewers undo.
void append_escaped(std::string& out, std::string_view words) {
  for (const char c : words) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > ' ' && byte < 0x7f && c != '\\' && c != '$') {
      out += c;
    } else {
      out += '\\';
      for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
}

void append_binary(std::string& out, std::uint64_t value) {
  std::array<char, 64> digits;
  out.append(digits.data(),
             std::to_chars(digits.data(), digits.data() + digits.size(), value, 2).ptr);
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

VcdWriter::VcdWriter(model::System& system, const std::filesystem::path& path, CycleWindow window)
    : system_(system), window_(window), file_(path) {
  if (file_.is_regular()) save_file_.emplace(save_file_for(path));
  add_own_probes();
  for (std::size_t index = 0; index < probes_.size(); ++index) {
    wires_.push_back({probes_[index].word, probes_[index].field.mask(), 0, identifier(index)});
    if (probes_[index].landmark) landmarks_.push_back(index);
  }
  write_header();
  system.watch(*this);
}

void VcdWriter::add_own_probes() {
  probes_.push_back({"", "summarised", &summarised_, arch::Flag{0}, "totals"});
  const std::vector<std::string>& counters = system_.cpu().counters;
  for (model::Probe& probe : system_.probes()) {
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

  text_ = cat("$version pmusim $end\n$comment ", system_.cpu().name,
              "; one time unit is one cycle $end\n$timescale 1ns $end\n$scope module ", top_scope,
              " $end\n");
  std::vector<std::string_view> open;
  const auto enter = [&](const std::vector<std::string_view>& scope) {
    while (open.size() > scope.size() || !std::equal(open.begin(), open.end(), scope.begin())) {
      text_ += "$upscope $end\n";
      open.pop_back();
    }
    while (open.size() < scope.size()) {
      open.push_back(scope[open.size()]);
      text_ += cat("$scope module ", open.back(), " $end\n");
    }
  };
  for (const std::size_t index : order) {
    const model::Probe& probe = probes_[index];
    enter(split_scope(probe.scope));
    const std::string range = bit_range(probe);
    text_ += cat("$var ", probe.label ? "string 1" : cat("wire ", probe.field.width), ' ',
                 wires_[index].code, ' ', probe.name, range.empty() ? "" : " ", range, " $end\n");
  }
  enter({});
  text_ += "$upscope $end\n$enddefinitions $end\n";
}

void VcdWriter::on_happening(Cycle cycle, const model::Happening& happening) {
  if (!first_pmi_ && std::holds_alternative<model::happening::PmiRaised>(happening))
    first_pmi_ = cycle;
  const auto* decision = std::get_if<arch::Decision>(&happening);
  if (decision == nullptr) return;
  const bool placed = decision->kind == arch::Decision::Kind::place;
  if (!placed && decision->kind != arch::Decision::Kind::remove) return;
  for (std::size_t index = 0; index < owners_.size(); ++index) {
    if (system_.cpu().counters[index] != decision->counter) continue;
    owners_[index] = {owners_[index].changes + 1, placed ? decision->event : ""};
  }
}

Cycle VcdWriter::next_visit(Cycle now) const {
  if (now < window_.first) return window_.first;
  return now <= window_.last ? now + 1 : model::never;
}

bool VcdWriter::has_landmark() const {
  return std::any_of(landmarks_.begin(), landmarks_.end(), [&](std::size_t index) {
    return (*wires_[index].word & wires_[index].mask) != wires_[index].shown;
  });
}

void VcdWriter::on_settled(Cycle cycle) {
  summarised_ = cycle < window_.first || cycle > window_.last;
  ever_summarised_ = ever_summarised_ || summarised_ != 0;
  const bool whole = summarised_ == 0 || !last_dump_ || has_landmark();
  if (whole || summarised_ != wires_.front().shown) dump(cycle, whole ? wires_.size() : 1);
}

/// Writes those of the first `count` wires that have changed.
void VcdWriter::dump(Cycle cycle, std::size_t count) {
  const bool first = !last_dump_;
  if (last_dump_ != cycle) {
    text_ += '#';
    text_ += std::to_string(cycle);
    text_ += first ? "\n$dumpvars\n" : "\n";
  }
  last_dump_ = cycle;
  for (std::size_t index = 0; index < count; ++index) {
    Wire& wire = wires_[index];
    const std::uint64_t value = *wire.word & wire.mask;
    if (value == wire.shown && !first) continue;
    wire.shown = value;
    write_value(index);
  }
  if (first) text_ += "$end\n";
  if (text_.size() >= std::size_t{1} << 16) {
    file_.write(text_);
    text_.clear();
  }
}

void VcdWriter::write_value(std::size_t index) {
  const model::Probe& probe = probes_[index];
  const std::uint64_t value = wires_[index].shown >> probe.field.shift;
  if (probe.label) {
    text_ += 's';
    append_escaped(text_, probe.label(value));
    text_ += ' ';
  } else if (probe.field.width == 1) {
    text_ += value != 0 ? '1' : '0';
  } else {
    text_ += 'b';
    append_binary(text_, value);
    text_ += ' ';
  }
  text_ += wires_[index].code;
  text_ += '\n';
}

void VcdWriter::finish() {
  const Cycle end = system_.core().now();
  on_settled(end);
  dump(end, wires_.size());
  file_.write(text_);
  if (save_file_) save_file_->write(save_file_text(file_.path(), probes_, first_pmi_, end));
  file_.commit();
  if (save_file_) save_file_->commit();
}

}  // namespace pmusim::trace
