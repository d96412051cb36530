// The pinned blocks through which pageable memory travels to and from a device.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "core/gate.hpp"
#include "runtime/backend.hpp"
#include "runtime/ordering.hpp"

namespace kiln::runtime {

/// One for each device; safe from any thread. The blocks are few, and are not the pool's: neither
/// its limit nor its counters see them.
class Staging {
 public:
  static constexpr std::int64_t small_bytes = std::int64_t{64} << 10;
  static constexpr std::int64_t chunk_bytes = std::int64_t{2} << 20;

  /// A block that is the holder's until it is destroyed.
  class Slot {
   public:
    Slot(Staging& owner, int shelf, std::unique_ptr<backend::Block> block, std::uint64_t stream);
    Slot(Slot&&) noexcept = default;
    Slot& operator=(Slot&&) = delete;
    ~Slot();

    backend::Block& block() const { return *block_; }
    /// The block is busy until the mark has passed.
    void use_until(MarkPtr mark) { mark_ = std::move(mark); }
    /// Waits until it is not, and gives the host's address.
    std::byte* map();

   private:
    Staging* owner_;
    int shelf_;
    std::unique_ptr<backend::Block> block_;
    std::uint64_t stream_;
    MarkPtr mark_;
  };

  explicit Staging(backend::Device& driver) : driver_(driver) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { trim(); }

  /// For up to `chunk_bytes`: an idle block, else a new one, else the one that the stream with this
  /// id is next to finish with. Another stream may be held up for any time, so there may be none.
  std::optional<Slot> take(std::int64_t bytes, std::uint64_t stream);

  /// Frees the blocks that nobody holds, once they are idle.
  void trim() noexcept;

 private:
  struct Entry {
    std::unique_ptr<backend::Block> block;
    std::uint64_t stream = 0;
    MarkPtr mark;
  };
  struct Shelf {
    std::int64_t bytes;
    int room;                        ///< How many more may be allocated.
    std::deque<Entry> entries = {};  ///< Oldest first.
  };

  backend::Device& driver_;
  gate::Mutex mutex_;
  std::array<Shelf, 2> shelves_{{{small_bytes, 64}, {chunk_bytes, 16}}};
};

}  // namespace kiln::runtime
