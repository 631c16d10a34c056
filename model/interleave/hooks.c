/* What code that is compiled with -fsanitize=thread calls before each load and store that another
   thread could see. These stand in for ThreadSanitizer's, and let the explorer interrupt there. */
#include <stddef.h>
#include <stdint.h>

void pmusim_private_memory_access(const void* code);

#define INTERRUPTIBLE() pmusim_private_memory_access(__builtin_return_address(0))
#define UNUSED __attribute__((unused))

/* The compiler chooses the names. NOLINTBEGIN */
void __tsan_init(void) {}
void __tsan_func_entry(UNUSED void* caller) {}
void __tsan_func_exit(void) {}
void __tsan_atomic_thread_fence(UNUSED int order) {}
void __tsan_atomic_signal_fence(UNUSED int order) {}
void __tsan_vptr_read(UNUSED void** address) {}
void __tsan_vptr_update(UNUSED void** address, UNUSED void* value) {}
void __tsan_ignore_thread_begin(void) {}
void __tsan_ignore_thread_end(void) {}

void __tsan_read_range(UNUSED void* address, UNUSED size_t size) { INTERRUPTIBLE(); }
void __tsan_write_range(UNUSED void* address, UNUSED size_t size) { INTERRUPTIBLE(); }

void* __tsan_memcpy(void* to, const void* from, size_t size) {
  INTERRUPTIBLE();
  return __builtin_memcpy(to, from, size);
}
void* __tsan_memmove(void* to, const void* from, size_t size) {
  INTERRUPTIBLE();
  return __builtin_memmove(to, from, size);
}
void* __tsan_memset(void* to, int byte, size_t size) {
  INTERRUPTIBLE();
  return __builtin_memset(to, byte, size);
}

#define PLAIN_ACCESS(name) \
  void __tsan_##name(UNUSED void* address) { INTERRUPTIBLE(); }
#define PLAIN_ACCESSES(bytes)         \
  PLAIN_ACCESS(read##bytes)           \
  PLAIN_ACCESS(write##bytes)          \
  PLAIN_ACCESS(unaligned_read##bytes) \
  PLAIN_ACCESS(unaligned_write##bytes)
PLAIN_ACCESSES(1)
PLAIN_ACCESSES(2)
PLAIN_ACCESSES(4)
PLAIN_ACCESSES(8)
PLAIN_ACCESSES(16)

/* An atomic operation is left to its hook. A PMI can come before it, but not inside it. */
#define ATOMIC_UPDATE(bits, Word, name, builtin)                                         \
  Word __tsan_atomic##bits##_##name(volatile Word* word, Word value, UNUSED int order) { \
    INTERRUPTIBLE();                                                                     \
    return __atomic_##builtin(word, value, __ATOMIC_SEQ_CST);                            \
  }
#define ATOMIC_COMPARISON(bits, Word, name)                                                      \
  int __tsan_atomic##bits##_##name(volatile Word* word, Word* old, Word value, UNUSED int order, \
                                   UNUSED int failure_order) {                                   \
    INTERRUPTIBLE();                                                                             \
    return __atomic_compare_exchange_n(word, old, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }
#define ATOMICS(bits, Word)                                                                     \
  Word __tsan_atomic##bits##_load(const volatile Word* word, UNUSED int order) {                \
    INTERRUPTIBLE();                                                                            \
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);                                             \
  }                                                                                             \
  void __tsan_atomic##bits##_store(volatile Word* word, Word value, UNUSED int order) {         \
    INTERRUPTIBLE();                                                                            \
    __atomic_store_n(word, value, __ATOMIC_SEQ_CST);                                            \
  }                                                                                             \
  Word __tsan_atomic##bits##_compare_exchange_val(volatile Word* word, Word old, Word value,    \
                                                  UNUSED int order, UNUSED int failure_order) { \
    INTERRUPTIBLE();                                                                            \
    return __sync_val_compare_and_swap(word, old, value);                                       \
  }                                                                                             \
  ATOMIC_COMPARISON(bits, Word, compare_exchange_strong)                                        \
  ATOMIC_COMPARISON(bits, Word, compare_exchange_weak)                                          \
  ATOMIC_UPDATE(bits, Word, exchange, exchange_n)                                               \
  ATOMIC_UPDATE(bits, Word, fetch_add, fetch_add)                                               \
  ATOMIC_UPDATE(bits, Word, fetch_sub, fetch_sub)                                               \
  ATOMIC_UPDATE(bits, Word, fetch_and, fetch_and)                                               \
  ATOMIC_UPDATE(bits, Word, fetch_or, fetch_or)                                                 \
  ATOMIC_UPDATE(bits, Word, fetch_xor, fetch_xor)                                               \
  ATOMIC_UPDATE(bits, Word, fetch_nand, fetch_nand)
ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
/* NOLINTEND */
