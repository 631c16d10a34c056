// Runs jobs in parallel, in processes: SystemC's kernel is not thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pmusim::cli {

using Message = std::vector<std::string>;

/// Calls `produce` for each index below `count`, and `consume` here, in order of the indexes. It
/// gets nothing for a job whose worker died. With one worker, no process is started. What a
/// job writes to std::cout comes out in the same order, just before its `consume`.
void run_jobs(std::uint64_t count, unsigned workers,
              const std::function<Message(std::uint64_t)>& produce,
              const std::function<void(std::uint64_t, std::optional<Message>)>& consume);

}  // namespace pmusim::cli
