// A bar on standard error, if that is a terminal and the work takes a noticeable time.
#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>

#include "model/arch/text.hpp"

namespace pmusim::cli {

class ProgressBar {
 public:
  explicit ProgressBar(std::uint64_t total) : total_(total) {}
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(std::uint64_t done, std::uint64_t failed) {
    constexpr std::uint64_t width = 30;
    if (!on_terminal_ || Clock::now() < next_) return;
    next_ = Clock::now() + pause;
    shown_ = true;
    std::cerr << text::cat("\r[", text::padded(std::string(done * width / total_, '#'), width),
                           "] ", text::grouped(done), " of ", text::grouped(total_), ", ",
                           text::grouped(failed), " failed\033[K");
  }

  void clear() {
    if (shown_) std::cerr << "\r\033[K";
    shown_ = false;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds pause{100};

  std::uint64_t total_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point next_ = Clock::now() + pause;
};

}  // namespace pmusim::cli
