// A block of a device's memory, and the record of who uses it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/backend.hpp"

namespace kiln::runtime {

class MemoryPool;
class Stream;

/// Knows the streams that use it, so that each new use waits for those it conflicts with. It
/// starts on a 64-byte boundary. Dropping it returns the block to its pool, in stream order: the
/// record stays with the block, so its next owner also waits for its last.
class Buffer {
 public:
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// The bytes that were asked for.
  std::int64_t size() const { return size_; }
  /// The bytes of the block.
  std::int64_t capacity() const { return capacity_; }
  backend::Block* memory() const { return memory_.get(); }

 private:
  friend class MemoryPool;
  friend class Stream;
  friend void synchronize(Buffer& buffer);

  /// A stream's latest accesses, as positions in its sequence of operations; 0 is never.
  struct Use {
    Stream* stream = nullptr;
    std::uint64_t last_access = 0;
    std::uint64_t last_write = 0;
  };

  Buffer(MemoryPool& pool, std::int64_t capacity, int size_class)
      : pool_(&pool), capacity_(capacity), size_class_(size_class) {}

  MemoryPool* pool_;
  std::unique_ptr<backend::Block> memory_;
  std::int64_t size_ = 0;
  std::int64_t capacity_;
  int size_class_;
  Buffer* next_ = nullptr;  ///< In a list of cached blocks.
  /// Holds the `BufferPtr`'s counts, so that reusing a block allocates nothing.
  alignas(void*) std::array<std::byte, 64> control_block_{};
  std::vector<Use> uses_;  ///< Guarded by the device's ordering mutex.
};

using BufferPtr = std::shared_ptr<Buffer>;

/// Waits for every use of the buffer that has been queued, on any stream.
void synchronize(Buffer& buffer);

}  // namespace kiln::runtime
