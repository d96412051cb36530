// Takes small blocks from the heap and large ones from the kernel, in huge pages where it can.
#include "backends/cpu/memory.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>

#include "core/arithmetic.hpp"

namespace kiln::cpu {
namespace {

constexpr std::int64_t cache_line = 64;
constexpr std::int64_t least_mapped = std::int64_t{256} << 10;
constexpr std::int64_t huge_page = std::int64_t{2} << 20;
/// Addresses that agree modulo this compete for cache sets, and make loads wait on stores.
constexpr std::int64_t alias_period = 4096;

std::int64_t misalignment(const void* address, std::int64_t boundary) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % boundary);
}

/// Steps of 25 lines in 63, near the golden section, keep any few successive blocks far apart. None
/// starts a page: malloc's large blocks start 16 bytes in, and on AMD processors a copy that moves
/// so little forward within the page is ten times slower.
std::int64_t next_stagger() {
  constexpr std::int64_t places = alias_period / cache_line - 1;
  static std::atomic<std::uint32_t> count = 0;
  const std::int64_t number = count.fetch_add(1, std::memory_order_relaxed);
  return (1 + number * 25 % places) * cache_line;
}

void* allocate_from_heap(std::int64_t bytes) {
  return std::aligned_alloc(cache_line, round_up(bytes, cache_line));
}

std::byte* map(std::int64_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start);
}

std::byte* map_huge(std::int64_t bytes) {
  const std::int64_t length = round_up(bytes, sysconf(_SC_PAGESIZE));
  std::byte* padded = map(length + huge_page);
  if (padded == nullptr) return nullptr;
  const std::int64_t head = (huge_page - misalignment(padded, huge_page)) % huge_page;
  std::byte* start = padded + head;
  if (head != 0) munmap(padded, head);
  munmap(start + length, huge_page - head);
  madvise(start, length, MADV_HUGEPAGE);
  return start;
}

}  // namespace

void* allocate_block(std::int64_t bytes) noexcept {
  if (bytes < least_mapped) return allocate_from_heap(bytes);
  const std::int64_t stagger = next_stagger();
  std::byte* start = bytes < huge_page ? map(stagger + bytes) : map_huge(stagger + bytes);
  return start == nullptr ? nullptr : start + stagger;
}

void free_block(void* block, std::int64_t bytes) noexcept {
  if (bytes < least_mapped) {
    std::free(block);
    return;
  }
  const std::int64_t stagger = misalignment(block, alias_period);
  munmap(static_cast<std::byte*>(block) - stagger, stagger + bytes);
}

void* thread_scratch(std::int64_t bytes) noexcept {
  struct Scratch {
    void* memory;
    std::int64_t bytes;
  };
  static constinit thread_local Scratch scratch{};
  if (bytes <= scratch.bytes) return scratch.memory;

  // A key frees the memory, since a C++ destructor would run before those of static objects, which
  // may still launch kernels.
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, [](void* /*value*/) {
                                std::free(scratch.memory);
                                scratch = {};
                              }) == 0;
  if (has_key) pthread_setspecific(key, &scratch);
  std::free(scratch.memory);
  scratch.memory = allocate_from_heap(bytes);
  scratch.bytes = scratch.memory == nullptr ? 0 : bytes;
  return scratch.memory;
}

}  // namespace kiln::cpu
