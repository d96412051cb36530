// A block of a device's memory, and the record of who uses it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "kiln/placement.hpp"
#include "runtime/backend.hpp"
#include "runtime/ordering.hpp"

namespace kiln::runtime {

class Device;

/// Knows the streams that use it, so that each new use waits for those it conflicts with. Dropping
/// one of a pool's returns its block in stream order: the record stays with the block, so its next
/// owner also waits for its last.
class Buffer {
 public:
  /// Over foreign memory; see runtime/foreign.hpp.
  Buffer(Device& device, Memory kind, std::unique_ptr<backend::Block> block, std::int64_t bytes)
      : device_(&device), block_(std::move(block)), size_(bytes), capacity_(bytes), kind_(kind) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  Device& device() const { return *device_; }
  Memory kind() const { return kind_; }
  /// The bytes that were asked for.
  std::int64_t size() const { return size_; }
  /// The bytes of the block.
  std::int64_t capacity() const { return capacity_; }
  backend::Block& block() const { return *block_; }

  bool is_foreign() const { return size_class_ < 0; }
  /// False for foreign memory that was lent only to be read.
  bool is_writable() const { return is_writable_; }
  void forbid_writes() { is_writable_ = false; }
  /// Whether the host can address it, as it can all of the CPU's memory.
  bool is_host_visible() const;

  /// Where kernels see its start, to compare with others; 0 if it is known only by a handle.
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(block_->address()); }
  /// Where the host was last given it, or 0.
  std::uintptr_t host_address() const { return known_at_[1].load(std::memory_order_relaxed); }
  /// The largest power of two, up to 64, that is sure to divide the address at this offset. Only
  /// a foreign buffer can start off a 64-byte boundary.
  int alignment(std::int64_t offset = 0) const {
    const auto bytes = static_cast<std::uintptr_t>(offset);
    const std::uintptr_t bits = address() != 0 ? address() + bytes : block_->alignment() | bytes;
    return 1 << __builtin_ctzll(bits | 64U);
  }

 private:
  friend class AddressTable;
  friend class MemoryPool;
  friend class Ordering;

  Device* device_;
  std::unique_ptr<backend::Block> block_;
  std::int64_t size_;
  std::int64_t capacity_;
  Memory kind_;
  bool is_writable_ = true;

  // The pool's.
  int size_class_ = -1;
  Buffer* next_ = nullptr;  ///< In a list of cached blocks.
  std::uint64_t home_ = 0;  ///< The stream that asked for it last.
  std::shared_ptr<Allocator> allocator_;
  void* allocation_ = nullptr;  ///< What the allocator gave.
  /// Holds the `BufferPtr`'s counts, so that reusing a block allocates nothing.
  alignas(void*) std::array<std::byte, 64> control_block_{};

  // The ordering's.
  Uses own_uses_;
  Uses* uses_ = &own_uses_;

  // The address table's.
  std::array<std::atomic<std::uintptr_t>, 2> known_at_{};  ///< For each `Side`, or 0.
  std::weak_ptr<Buffer> self_;
};

using BufferPtr = std::shared_ptr<Buffer>;

/// Waits for every use of the buffer that has been queued, on any stream. Then the host may use its
/// `host_address` again, or, if it has none, outside kernels its `address`.
void synchronize(Buffer& buffer);

/// Waits for the writers of a buffer that `is_host_visible`, and for its readers too if
/// `will_write`. The host may use the result until the device next uses the buffer.
std::byte* map(Buffer& buffer, bool will_write);

}  // namespace kiln::runtime
