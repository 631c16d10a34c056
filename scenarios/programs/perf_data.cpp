#include "scenarios/programs/perf_data.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include <bit>

#include "model/arch/text.hpp"

namespace pmusim::program {
namespace {

static_assert(std::endian::native == std::endian::little);

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr U64 header_size = 104;
/// Older readers refuse a longer one.
constexpr U32 attribute_size = PERF_ATTR_SIZE_VER5;
constexpr U32 finished_round = 68;
constexpr U64 samples_in_a_round = 1024;

namespace feature {
constexpr unsigned build_id = 2, architecture = 6, event_description = 12, branch_stack = 15;
}

template <class... Plain>
std::string packed(const Plain&... values) {
  std::string out;
  (out.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return out;
}

/// Ended by zeros, up to a multiple of 8 bytes.
std::string terminated(std::string words) {
  words.resize(words.size() / 8 * 8 + 8);
  return words;
}

std::string with_length(const std::string& words) {
  return packed(static_cast<U32>(terminated(words).size())) + terminated(words);
}

std::string record(U32 type, U16 misc, const std::string& body) {
  return packed(type, misc, static_cast<U16>(sizeof(perf_event_header) + body.size())) + body;
}

U64 id_of(std::size_t event) { return event + 1; }

bool has_call_stack(const SampledEvent& event) {
  return event.branches && event.branches->has(driver::BranchWord::call_stack);
}

U64 branch_sample_type(const driver::BranchFilter& filter) {
  // In the order of `BranchWord`.
  constexpr std::array<U64, driver::branch_word_names.size()> bits{
      PERF_SAMPLE_BRANCH_ANY,        PERF_SAMPLE_BRANCH_ANY_CALL, PERF_SAMPLE_BRANCH_ANY_RETURN,
      PERF_SAMPLE_BRANCH_IND_CALL,   PERF_SAMPLE_BRANCH_IND_JUMP, PERF_SAMPLE_BRANCH_COND,
      PERF_SAMPLE_BRANCH_CALL_STACK, PERF_SAMPLE_BRANCH_USER,     PERF_SAMPLE_BRANCH_KERNEL,
      PERF_SAMPLE_BRANCH_NO_FLAGS,   PERF_SAMPLE_BRANCH_NO_CYCLES};
  U64 type = 0;
  for (std::size_t word = 0; word < bits.size(); ++word) {
    if (filter.has(static_cast<driver::BranchWord>(word))) type |= bits[word];
  }
  constexpr U64 no_kind =
      PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;
  return (type & ~no_kind) == 0 ? type | PERF_SAMPLE_BRANCH_ANY : type;
}

std::string attribute_of(const SampledEvent& event) {
  // In the order of `GenericEvent`.
  constexpr std::array<U64, driver::generic_event_names.size()> generic{
      PERF_COUNT_HW_CPU_CYCLES,
      PERF_COUNT_HW_INSTRUCTIONS,
      PERF_COUNT_HW_CACHE_REFERENCES,
      PERF_COUNT_HW_CACHE_MISSES,
      PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
      PERF_COUNT_HW_BRANCH_MISSES,
      PERF_COUNT_HW_BUS_CYCLES,
      PERF_COUNT_HW_REF_CPU_CYCLES,
      PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
      PERF_COUNT_HW_STALLED_CYCLES_BACKEND};
  const auto* const name = std::get_if<driver::GenericEvent>(&event.spec.what);
  perf_event_attr attribute{};
  attribute.size = attribute_size;
  attribute.type = name != nullptr ? PERF_TYPE_HARDWARE : PERF_TYPE_RAW;
  attribute.config =
      name != nullptr ? generic[static_cast<std::size_t>(*name)] : event.encoding.code;
  attribute.sample_period = event.period;
  attribute.sample_type =
      PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD;
  if (has_call_stack(event)) attribute.sample_type |= PERF_SAMPLE_CALLCHAIN;
  if (event.branches) {
    attribute.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attribute.branch_sample_type = branch_sample_type(*event.branches);
  }
  attribute.exclude_user = !event.spec.modifiers.user;
  attribute.exclude_kernel = !event.spec.modifiers.kernel;
  attribute.pinned = event.spec.modifiers.pinned;
  attribute.precise_ip = event.spec.modifiers.precise & 3;
  attribute.exclude_hv = attribute.inherit = attribute.sample_id_all = 1;
  attribute.mmap = attribute.mmap2 = attribute.comm = 1;
  return packed(attribute).substr(0, attribute_size);
}

std::filesystem::path seekable(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_stream = path == "-" || path.native().starts_with("/dev/std") ||
                         std::filesystem::is_other(path, ignored);
  if (!is_stream || path == "/dev/null") return path;
  throw model::OutputError(text::cat("cannot write a profile to ", text::quote(path.string()),
                                     ": its header is written last, so name a regular file"));
}

}  // namespace

PerfDataWriter::PerfDataWriter(const std::filesystem::path& path, std::vector<SampledEvent> events)
    : file_(seekable(path)), events_(std::move(events)) {
  write(std::string(header_size, '\0'));
  for (std::size_t index = 0; index < events_.size(); ++index) write(packed(id_of(index)));
  attributes_start_ = size_;
  for (std::size_t index = 0; index < events_.size(); ++index) {
    write(attribute_of(events_[index]) + packed(header_size + index * sizeof(U64), sizeof(U64)));
  }
  data_start_ = size_;
}

void PerfDataWriter::write(std::string_view bytes) {
  file_.write(bytes);
  size_ += bytes.size();
}

std::string PerfDataWriter::sample_id(ThreadId thread, Cycle now, std::size_t event) const {
  return packed(process_, thread, now, id_of(event));
}

void PerfDataWriter::add_thread(const Process& process, ThreadId thread, Cycle now) {
  process_ = process.id;
  write(record(PERF_RECORD_COMM, 0,
               packed(process_, thread) + terminated(process.name) + sample_id(thread, now)));
}

void PerfDataWriter::add_mapping(const Mapping& mapping, Cycle now) {
  constexpr std::array<U64, 3> no_device_or_inode{};
  write(record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
               packed(process_, process_, mapping.start, mapping.size, mapping.offset,
                      no_device_or_inode, U32{PROT_READ | PROT_EXEC}, U32{MAP_PRIVATE}) +
                   terminated(mapping.path) + sample_id(process_, now)));
  if (!mapping.build_id.empty()) build_ids_[mapping.path] = mapping.build_id;
}

void PerfDataWriter::add_sample(std::size_t event, ThreadId thread, const driver::Sample& sample) {
  const bool user = sample.mode == Mode::user;
  std::string body =
      packed(sample.ip) + sample_id(thread, sample.cycle, event) + packed(sample.period);
  if (has_call_stack(events_[event])) {
    // perf takes the callers from the branch stack, but only if the chain reaches user mode.
    body += user ? packed(U64{2}, U64{PERF_CONTEXT_USER}, sample.ip)
                 : packed(U64{3}, U64{PERF_CONTEXT_KERNEL}, sample.ip, U64{PERF_CONTEXT_USER});
  }
  if (const auto& filter = events_[event].branches) {
    const bool has_flags = !filter->has(driver::BranchWord::no_flags);
    body += packed(U64{sample.branches.size()});
    for (const driver::BranchRecord& branch : sample.branches) {
      perf_branch_entry entry{.from = branch.from, .to = branch.to};
      entry.mispred = branch.mispredicted;
      entry.predicted = !branch.mispredicted && has_flags;
      entry.cycles = branch.cycles;
      body += packed(entry);
    }
  }
  const int misc = (user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL) |
                   (sample.exact ? PERF_RECORD_MISC_EXACT_IP : 0);
  write(record(PERF_RECORD_SAMPLE, static_cast<U16>(misc), body));
  // Without rounds, perf holds the whole file in memory to sort it.
  if (++samples_ % samples_in_a_round == 0) write(record(finished_round, 0, ""));
}

std::map<unsigned, std::string> PerfDataWriter::features() const {
  constexpr U16 has_id_size = 1 << 15;
  std::map<unsigned, std::string> bodies{{feature::architecture, with_length("x86_64")}};
  for (auto [path, id] : build_ids_) {
    const auto id_size = static_cast<U32>(id.size());
    id.resize(20);
    bodies[feature::build_id] += record(0, has_id_size | PERF_RECORD_MISC_USER,
                                        packed(-1) + id + packed(id_size) + terminated(path));
  }
  std::string& description = bodies[feature::event_description];
  description = packed(static_cast<U32>(events_.size()), attribute_size);
  for (std::size_t index = 0; index < events_.size(); ++index) {
    const SampledEvent& event = events_[index];
    description +=
        attribute_of(event) + packed(U32{1}) + with_length(event.spec.text) + packed(id_of(index));
    if (event.branches && !has_call_stack(event)) bodies[feature::branch_stack] = "";
  }
  return bodies;
}

void PerfDataWriter::finish() {
  const U64 data_size = size_ - data_start_;
  const auto bodies = features();
  std::array<U64, 4> feature_map{};
  U64 offset = size_ + bodies.size() * 2 * sizeof(U64);
  for (const auto& [bit, body] : bodies) {
    feature_map[0] |= U64{1} << bit;
    write(packed(offset, U64{body.size()}));
    offset += body.size();
  }
  for (const auto& [bit, body] : bodies) write(body);
  file_.write_at(0, "PERFILE2" + packed(header_size, attribute_size + 2 * sizeof(U64),
                                        attributes_start_, data_start_ - attributes_start_,
                                        data_start_, data_size, U64{0}, U64{0}, feature_map));
  file_.commit();
}

}  // namespace pmusim::program
