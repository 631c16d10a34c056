// A bar on standard error, if that is a terminal and the work takes a noticeable time.
#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>

#include "model/arch/text.hpp"

namespace pmusim::cli {

class ProgressLine {
 public:
  explicit ProgressLine(std::chrono::milliseconds delay = pause) : next_(Clock::now() + delay) {}
  ~ProgressLine() { clear(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  bool is_due() const { return on_terminal_ && Clock::now() >= next_; }
  void show(std::string_view words) {
    next_ = Clock::now() + pause;
    shown_ = true;
    std::cerr << text::cat('\r', words, "\033[K");
  }
  void clear() {
    if (shown_) std::cerr << "\r\033[K";
    shown_ = false;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds pause{100};

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point next_;
};

class ProgressBar {
 public:
  explicit ProgressBar(std::uint64_t total) : total_(total) {}

  void show(std::uint64_t done, std::uint64_t failed) {
    constexpr std::uint64_t width = 30;
    if (!line_.is_due()) return;
    line_.show(text::cat('[', text::padded(std::string(done * width / total_, '#'), width), "] ",
                         text::grouped(done), " of ", text::grouped(total_), ", ",
                         text::grouped(failed), " failed"));
  }
  void clear() { line_.clear(); }

 private:
  std::uint64_t total_;
  ProgressLine line_;
};

}  // namespace pmusim::cli
