// Keeps a device's dropped blocks for reuse, within a limit.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "runtime/backend.hpp"
#include "runtime/buffer.hpp"

namespace kiln::runtime {

class Device;

/// Safe from any thread. It must outlive its buffers.
class MemoryPool {
 public:
  struct Usage {
    std::int64_t used_bytes = 0;
    std::int64_t cached_bytes = 0;
    std::int64_t allocations = 0;      ///< Since the start.
    std::int64_t allocated_bytes = 0;  ///< Asked for since the start.
  };

  MemoryPool(Device& device, backend::Device& driver);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// The most recently dropped block of the size's class, else a new one. Trims and retries before
  /// it throws `OutOfMemory`.
  BufferPtr allocate(std::int64_t bytes);

  /// Frees every cached block, once the work that uses it is done.
  void trim();

  void set_limit(std::optional<std::int64_t> bytes);
  std::optional<std::int64_t> limit() const;
  /// The lesser of the limit and the device's memory. Lock-free.
  std::int64_t budget() const { return budget_.load(std::memory_order_relaxed); }

  Usage usage() const;
  Device& device() const { return device_; }

 private:
  template <class T>
  class InPlaceAllocator;

  /// Cached blocks that can each hold any size of one class, newest first.
  struct Shelf {
    Buffer* top = nullptr;
    std::uint64_t last_filled = 0;
  };

  static constexpr int size_class_count = 8 * 56;

  Buffer* take_cached(std::int64_t bytes);
  Buffer* create(std::int64_t bytes);
  Buffer* try_create(std::int64_t capacity);
  void give_back(Buffer* block) noexcept;
  /// Unlinks blocks, from the stalest classes first, until `keep_bytes` are left. Needs the lock.
  Buffer* evict(std::int64_t keep_bytes);
  /// Frees a list of evicted blocks. It may wait for the device, so the lock must not be held.
  void destroy(Buffer* blocks) noexcept;
  [[noreturn]] void fail_to_allocate(std::int64_t bytes) const;

  Device& device_;
  backend::Device& driver_;
  std::int64_t memory_bytes_;
  std::int64_t largest_block_;
  std::atomic<std::int64_t> budget_;

  mutable std::mutex mutex_;
  Usage usage_;
  std::optional<std::int64_t> limit_;
  std::int64_t peak_bytes_ = 0;  ///< The most that was in use at a miss since the last trim.
  std::uint64_t clock_ = 0;
  std::array<Shelf, size_class_count> shelves_{};
};

}  // namespace kiln::runtime
