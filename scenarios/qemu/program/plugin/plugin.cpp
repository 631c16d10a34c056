// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
// Runs inside qemu-x86_64, and tells pmusim what code each thread of the program executes.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "faults.hpp"
#include "rings.hpp"

using std::int64_t;
using std::uint64_t;

// Version 1 of QEMU's plugin interface, for which Debian ships no header.
extern "C" {
struct QemuInfo {
  const char* target;
  int oldest_version, version;
};
using ExecCallback = void(unsigned vcpu, uint64_t data);
using SyscallCallback = void(uint64_t id, unsigned vcpu, int64_t number, uint64_t, uint64_t);
using ReturnCallback = void(uint64_t id, unsigned vcpu, int64_t number, int64_t result);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t id, void* block));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, ExecCallback*, int flags, uint64_t data);
void qemu_plugin_register_vcpu_insn_exec_cb(void* insn, ExecCallback*, int flags, uint64_t data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, SyscallCallback*);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, ReturnCallback*);
void qemu_plugin_register_flush_cb(uint64_t id, void (*)(uint64_t id));
void qemu_plugin_register_vcpu_exit_cb(uint64_t id, void (*)(uint64_t id, unsigned vcpu));
uint64_t qemu_plugin_tb_vaddr(const void* block);
std::size_t qemu_plugin_tb_n_insns(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, std::size_t index);
std::size_t qemu_plugin_insn_size(const void* insn);
const char* qemu_plugin_insn_data(const void* insn);
}

namespace pmusim::program::qemu {
namespace {

using Kind = Message::Kind;

struct Region {
  uint64_t start = 0, end = 0;
  std::string line;
};

SharedMemory* shared = nullptr;
bool in_child = false;
Ring unread;  // Where a child process writes.

std::mutex mutex;  // For the ring of code, the handing out of rings, and what follows.
uint64_t blocks = 0;
std::vector<Region> regions;
std::string region_sent;
std::atomic<bool> regions_changed;

[[gnu::tls_model("initial-exec")]] thread_local Ring* own_ring = nullptr;
thread_local uint64_t new_signal_action = 0;

[[gnu::noinline]] void wait_until_read(Ring& ring, uint64_t position) {
  while (!in_child && ring.read.load(std::memory_order_acquire) < position) usleep(100);
  ring.writable = position + Ring::size;
}

void send(Ring& ring, uint64_t word) {
  const uint64_t position = ring.written.load(std::memory_order_relaxed);
  if (position >= ring.writable) {
    wait_until_read(ring, position - std::min(position, Ring::size / 2));
  }
  __builtin_prefetch(&ring.at(position + Ring::lookahead), 1);
  ring.at(position) = word;
  ring.written.store(position + 1, std::memory_order_release);
}

/// The reader sees all of it or none.
void send_code(Kind kind, uint64_t value, std::string bytes) {
  Ring& ring = shared->code;
  uint64_t position = ring.written;
  wait_until_read(ring, position - std::min(position, Ring::size / 2));
  ring.at(position++) = Message::pack(kind, value, bytes.size());
  bytes.resize((bytes.size() + 7) / 8 * 8);
  for (std::size_t done = 0; done < bytes.size(); done += 8) {
    std::memcpy(&ring.at(position++), &bytes[done], 8);
  }
  ring.written = position;
}

[[gnu::noinline]] Ring* start_thread() {
  if (in_child) return &unread;
  std::unique_lock lock(mutex);
  std::size_t index = 0;
  while (index < shared->rings_used && shared->threads[index].in_use) ++index;
  if (index == SharedMemory::most_threads) {
    shared->too_many_threads = true;
    _exit(1);
  }
  Ring& ring = shared->threads[index];
  ring.in_use = true;
  if (index == shared->rings_used) ++shared->rings_used;
  lock.unlock();
  send(ring, Message::pack(Kind::thread_starts, static_cast<uint64_t>(gettid())));
  return &ring;
}

/// A fault leaves a block early, so `begun` always names the next instruction that may fault, or
/// else the last. QEMU's own inline counter would be simpler, but is not safe among threads.
void on_block(unsigned /*vcpu*/, uint64_t packed) {
  if (own_ring == nullptr) own_ring = start_thread();
  Ring& ring = *own_ring;
  const Message block{packed};
  const uint64_t begun_before = std::exchange(ring.begun, block.small());
  send(ring, Message::pack(Kind::block_starts, block.value(), begun_before));
}

void after_risky_instruction(unsigned /*vcpu*/, uint64_t begun) { own_ring->begun = begun; }

void send_region_of(uint64_t address) {
  const auto holds = [&](const Region& each) {
    return each.start <= address && address < each.end;
  };
  if (regions_changed.exchange(false) || std::none_of(regions.begin(), regions.end(), holds)) {
    regions.clear();
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      char* dash = nullptr;
      const uint64_t start = std::strtoull(line.c_str(), &dash, 16);
      regions.push_back({start, std::strtoull(dash + 1, nullptr, 16), line});
    }
  }
  const auto region = std::find_if(regions.begin(), regions.end(), holds);
  const std::string line = region == regions.end() ? "" : region->line;
  if (line != region_sent) send_code(Kind::region, 0, region_sent = line);
}

void on_translation(uint64_t /*id*/, void* block) {
  if (in_child) return;
  const std::size_t count = qemu_plugin_tb_n_insns(block);
  std::string bytes;
  uint64_t begun = count;
  for (std::size_t number = count; number > 0; --number) {
    const void* const instruction = qemu_plugin_tb_get_insn(block, number - 1);
    const std::string code(qemu_plugin_insn_data(instruction), qemu_plugin_insn_size(instruction));
    bytes.insert(0, static_cast<char>(code.size()) + code);
    if (number == count || !may_fault(code)) continue;
    qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, number),
                                           after_risky_instruction, 0,
                                           std::exchange(begun, number));
  }
  const std::lock_guard lock(mutex);
  send_region_of(qemu_plugin_tb_vaddr(block));
  send_code(Kind::block, qemu_plugin_tb_vaddr(block), bytes);
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, 0,
                                       Message::pack(Kind::block_starts, blocks++, begun));
}

/// QEMU has dropped all its translations, and no thread is running.
void on_flush(uint64_t /*id*/) {
  if (in_child) return;
  const std::lock_guard lock(mutex);
  for (std::size_t index = 0; index < shared->rings_used; ++index) {
    const Ring& ring = shared->threads[index];
    while (ring.read < ring.written) usleep(100);
  }
  send_code(Kind::flush, 0, "");
}

void on_system_call(uint64_t /*id*/, unsigned /*vcpu*/, int64_t number, uint64_t /*first*/,
                    uint64_t second) {
  if (in_child) return;
  send(*own_ring, Message::pack(Kind::system_call, static_cast<uint64_t>(number)));
  if (number == system_call::rt_sigaction) new_signal_action = second;
}

void on_return(uint64_t /*id*/, unsigned /*vcpu*/, int64_t number, int64_t result) {
  if (number == system_call::mmap || number == system_call::mremap) regions_changed = true;
  if (number == system_call::rt_sigaction && result == 0 && new_signal_action != 0 && !in_child) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the program's addresses are QEMU's too.
    const uint64_t handler = *reinterpret_cast<const uint64_t*>(new_signal_action);
    send(*own_ring, Message::pack(Kind::signal_handler, handler));
  }
}

void on_thread_exit(uint64_t /*id*/, unsigned /*vcpu*/) {
  if (in_child || own_ring == nullptr) return;
  const std::lock_guard lock(mutex);
  own_ring->in_use = false;
}

void after_fork_in_parent() {
  if (!in_child) send(*own_ring, Message::pack(Kind::child_process));
}

void after_fork_in_child() {
  in_child = true;
  own_ring = &unread;
}

bool install(uint64_t id, int descriptor) {
  void* const memory =
      mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (memory == MAP_FAILED) return false;
  shared = static_cast<SharedMemory*>(memory);
  pthread_atfork(nullptr, after_fork_in_parent, after_fork_in_child);
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_flush_cb(id, on_flush);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  qemu_plugin_register_vcpu_syscall_ret_cb(id, on_return);
  qemu_plugin_register_vcpu_exit_cb(id, on_thread_exit);
  shared->plugin_installed = true;
  return true;
}

}  // namespace
}  // namespace pmusim::program::qemu

extern "C" {
int qemu_plugin_version = 1;

/// Its one argument is "fd=N".
int qemu_plugin_install(uint64_t id, const QemuInfo* info, int argc, char** argv) {
  if (info->version != qemu_plugin_version || argc != 1) return 1;
  const auto descriptor = static_cast<int>(std::strtol(argv[0] + std::strlen("fd="), nullptr, 10));
  return pmusim::program::qemu::install(id, descriptor) ? 0 : 1;
}
}
