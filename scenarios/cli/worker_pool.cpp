#include "scenarios/cli/worker_pool.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <memory>
#include <system_error>

#include "scenarios/cli/spool.hpp"

namespace pmusim::cli {
namespace {

using Produce = std::function<Message(std::uint64_t)>;

/// Pieces of the job's output up to an empty one, then the count of parts, and the parts.
void send(std::FILE* pipe, const Message& message, Spool& output) {
  const auto send_size = [&](std::size_t size) { std::fwrite(&size, sizeof size, 1, pipe); };
  const auto send_text = [&](std::string_view text) {
    send_size(text.size());
    std::fwrite(text.data(), 1, text.size(), pipe);
  };
  output.drain(send_text);
  send_text("");
  send_size(message.size());
  for (const std::string& part : message) send_text(part);
  std::fflush(pipe);
}

/// A process that does every `stride`th job from `first` on, and sends the results in order.
class Worker {
 public:
  Worker(std::uint64_t first, std::uint64_t stride, std::uint64_t count, const Produce& produce) {
    std::array<int, 2> ends{};
    std::cout.flush();
    if (pipe(ends.data()) != 0 || (process_ = fork()) < 0) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot start a worker (try a lower -j)");
    }
    const bool is_worker = process_ == 0;
    close(ends[is_worker ? 0 : 1]);
    pipe_ = is_worker ? fdopen(ends[1], "w") : fdopen(ends[0], "r");
    if (!is_worker) return;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    Spool output;
    std::cerr.tie(nullptr);
    std::cout.rdbuf(&output);
    std::cout.exceptions(std::ios::badbit);
    try {
      for (std::uint64_t index = first; index < count; index += stride)
        send(pipe_, produce(index), output);
    } catch (const std::exception& error) {
      std::cerr << "pmusim: " << error.what() << '\n';
    }
    _exit(0);  // The parent's files are not ours to close.
  }

  ~Worker() {
    kill(process_, SIGTERM);
    std::fclose(pipe_);
    waitpid(process_, nullptr, 0);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  std::optional<Message> receive() {
    std::size_t size = 0;
    const auto receive_size = [&] { return std::fread(&size, sizeof size, 1, pipe_) == 1; };
    const auto receive_text = [&](std::string& text) {
      if (!receive_size()) return false;
      text.resize(size);
      return std::fread(text.data(), 1, size, pipe_) == size;
    };
    for (std::string piece; receive_text(piece) && !piece.empty();) std::cout << piece;
    if (!receive_size()) return std::nullopt;
    Message message(size);
    if (!std::all_of(message.begin(), message.end(), receive_text)) return std::nullopt;
    return message;
  }

 private:
  pid_t process_ = -1;
  std::FILE* pipe_ = nullptr;
};

}  // namespace

void run_jobs(std::uint64_t count, unsigned workers, const Produce& produce,
              const std::function<void(std::uint64_t, std::optional<Message>)>& consume) {
  const std::uint64_t stride = std::min<std::uint64_t>(workers, count);
  if (stride <= 1) {
    for (std::uint64_t index = 0; index < count; ++index) consume(index, produce(index));
    return;
  }
  std::vector<std::unique_ptr<Worker>> pool;
  for (std::uint64_t first = 0; first < stride; ++first)
    pool.push_back(std::make_unique<Worker>(first, stride, count, produce));
  for (std::uint64_t index = 0; index < count; ++index) {
    std::unique_ptr<Worker>& worker = pool[index % stride];
    std::optional<Message> message = worker->receive();
    if (!message) worker = std::make_unique<Worker>(index + stride, stride, count, produce);
    consume(index, std::move(message));
  }
}

}  // namespace pmusim::cli
