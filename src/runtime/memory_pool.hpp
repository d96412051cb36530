// Keeps a device's dropped blocks for reuse, within a limit.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "core/gate.hpp"
#include "runtime/backend.hpp"
#include "runtime/buffer.hpp"

namespace kiln::runtime {

class Device;

/// Safe from any thread. Each kind of memory has shelves of its own, under one limit. It must
/// outlive its buffers.
class MemoryPool {
 public:
  static constexpr int kind_count = 3;

  struct Usage {
    std::int64_t used_bytes = 0;
    std::int64_t cached_bytes = 0;
    std::int64_t peak_bytes = 0;       ///< The most in use since `reset_peak`.
    std::int64_t allocations = 0;      ///< Since the start.
    std::int64_t allocated_bytes = 0;  ///< Asked for since the start.
    // The parts of the totals, indexed by `Memory`.
    std::array<std::int64_t, kind_count> used_by_kind{};
    std::array<std::int64_t, kind_count> cached_by_kind{};
  };

  explicit MemoryPool(Device& device);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// The most recently dropped block of the size's class that the stream with the id `home` need
  /// not wait for, else a new one. Trims and retries before it throws `OutOfMemory`.
  BufferPtr allocate(std::int64_t bytes, Memory kind = Memory::device, std::uint64_t home = 0);

  /// Frees every cached block, once the work that uses it is done.
  void trim();

  void set_limit(std::optional<std::int64_t> bytes);
  std::optional<std::int64_t> limit() const;
  /// The lesser of the limit and the device's memory. Lock-free.
  std::int64_t budget() const { return budget_.load(std::memory_order_relaxed); }

  void set_allocator(std::shared_ptr<Allocator> allocator, Memory kind);

  /// For finding stray accesses: each later block ends within 64 bytes of what was asked for, and
  /// is freed as soon as it is dropped.
  void set_exact(bool is_exact);

  Usage usage() const;
  void reset_peak();

 private:
  template <class T>
  class InPlaceAllocator;

  /// Cached blocks that can each hold any size of one class, newest first.
  struct Shelf {
    Buffer* top = nullptr;
    std::uint64_t last_filled = 0;
  };

  static constexpr int size_class_count = 8 * 56;

  Shelf& shelf_for(Memory kind, int size_class) {
    return shelves_[(static_cast<int>(kind) * size_class_count) + size_class];
  }
  std::int64_t largest_block(Memory kind) const {
    return takes_device_memory(kind) ? largest_device_block_ : largest_block_;
  }
  /// Pinned and unified memory can outgrow a device's own, unless that is the host's.
  bool takes_device_memory(Memory kind) const { return kind == Memory::device || is_immediate_; }

  // These need the lock.
  /// How many more bytes of a kind may be in use.
  std::int64_t room(Memory kind) const;
  void count(Memory kind, std::int64_t used, std::int64_t cached);
  void count_request(std::int64_t bytes);
  /// The link to the block that another stream than the last one should take, if any.
  Buffer** choose(Shelf& shelf, std::uint64_t home);

  Buffer* take_cached(std::int64_t bytes, Memory kind, std::uint64_t home);
  Buffer* create(std::int64_t bytes, Memory kind);
  Buffer* try_create(std::int64_t capacity, Memory kind);
  /// Gives the buffer a block, unless there is no room.
  void acquire(Buffer& buffer);
  static void release(Buffer& buffer) noexcept;
  void give_back(Buffer* block) noexcept;
  /// Evicts blocks, from the stalest classes first, until `keep_bytes` are left. Needs the lock.
  void evict(std::int64_t keep_bytes);
  /// Frees the evicted blocks. It may wait for the device, so no lock may be held.
  void destroy_evicted() noexcept;
  [[noreturn]] void fail_to_allocate(std::int64_t bytes, Memory kind) const;

  Device& device_;
  bool is_immediate_;
  std::int64_t memory_bytes_;
  std::int64_t largest_block_;
  std::int64_t largest_device_block_;
  std::atomic<std::int64_t> budget_;
  std::atomic<bool> is_exact_ = false;

  mutable gate::Mutex mutex_;
  Usage usage_;
  std::optional<std::int64_t> limit_;
  std::int64_t working_bytes_ = 0;  ///< The most that was in use at a miss since the last trim.
  std::uint64_t clock_ = 0;
  Buffer* evicted_ = nullptr;  ///< A list of blocks that are no longer counted, and not yet freed.
  std::array<std::shared_ptr<Allocator>, kind_count> allocators_;
  std::array<Shelf, kind_count * size_class_count> shelves_{};
};

}  // namespace kiln::runtime
