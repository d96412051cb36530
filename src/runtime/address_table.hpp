// Finds the buffer that an address lies in.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "core/gate.hpp"
#include "runtime/buffer.hpp"

namespace kiln::runtime {

/// Whose address it is. Page-locked memory may have one for each.
enum class Side : std::uint8_t { device, host };

/// A place in a buffer, which it keeps alive.
struct Position {
  BufferPtr buffer;
  std::int64_t offset = 0;
};

/// One for each device; safe from any thread. It learns of a pool's block when the driver gives it,
/// and of a buffer when outside code first gets its address, so reusing a block costs nothing here.
class AddressTable {
 public:
  void add_block(const Buffer& block);
  void remove_block(const Buffer& block) noexcept;
  /// Whether any of the bytes is in one of the pool's blocks, in use or not.
  bool is_pooled(std::uintptr_t start, std::int64_t bytes) const;

  /// A foreign buffer that overlaps others becomes an alias of them.
  void add(const BufferPtr& buffer, Side side, std::uintptr_t start);
  /// Once the buffer has no owner left.
  void forget(Buffer& buffer) noexcept;
  static bool knows(const Buffer& buffer) {
    return (buffer.known_at_[0].load(std::memory_order_relaxed) |
            buffer.known_at_[1].load(std::memory_order_relaxed)) != 0;
  }

  /// A live buffer that holds all the bytes, or none.
  Position find(Side side, std::uintptr_t start, std::int64_t bytes) const;

 private:
  struct Index {
    std::multimap<std::uintptr_t, Buffer*> by_start;
    std::uintptr_t longest = 0;
  };

  /// Calls `visit(buffer, start)` for those that overlap the range, until it returns true.
  template <class Visit>
  static void search(const Index& index, std::uintptr_t start, std::int64_t bytes, Visit visit);
  void erase(Buffer& buffer, Side side) noexcept;

  mutable gate::Mutex mutex_;
  std::map<std::uintptr_t, std::int64_t> blocks_;
  std::array<Index, 2> sides_;
};

}  // namespace kiln::runtime
