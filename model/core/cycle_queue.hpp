// Gives a caller that has one cycle at a time most of the speed of a batch.
//
// While the core can promise that nothing will happen, cycles are only written down, and run later
// as one batch. A cycle in which something might happen runs in its own call, so each PMI is still
// taken in the call that causes it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/core/core.hpp"

namespace pmusim::model {

class CycleQueue {
 public:
  explicit CycleQueue(Core& core) : core_(core) {}

  /// As `Core::execute`.
  void execute(const Work& work) {
    if (size_ == capacity_ || !push(work)) execute_now(work);
  }

  Cycle now() const { return core_.now() + size_; }

  /// Must come before anything else looks at the machine or moves it.
  void flush() {
    streak_ = 0;
    drain();
  }

 private:
  static constexpr std::uint32_t longest = 2048;
  /// Lanes a power of two apart would fall in the same sets of the cache.
  static constexpr std::size_t lane_stride = longest + 64;

  static bool is_plain(const Work& work) {
    return work.cycles == 1 && !has_details(work) && !(work.branch && work.branch->to_mode);
  }

  bool push(const Work& work);
  void execute_now(const Work& work);
  void open();
  void drain();

  Core& core_;

  // What the cycles have in common, and how many in a row have had it.
  std::optional<Mode> mode_;
  std::vector<SignalLane> lanes_;
  std::uint64_t streak_ = 0;

  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
  std::uint64_t headroom_ = 0;
  Address first_ip_ = 0;
  std::vector<std::uint8_t> values_;
  std::vector<BatchBranch> branches_;
  std::vector<RetiredAddresses> addresses_;
};

}  // namespace pmusim::model
