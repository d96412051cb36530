// Hands out pinned blocks in the order in which they came back.
#include "runtime/staging.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

namespace kiln::runtime {

Staging::Slot::Slot(Staging& owner, int shelf, std::unique_ptr<backend::Block> block,
                    std::uint64_t stream)
    : owner_(&owner), shelf_(shelf), block_(std::move(block)), stream_(stream) {}

Staging::Slot::~Slot() {
  if (!block_) return;
  const std::scoped_lock lock(owner_->mutex_);
  owner_->shelves_[shelf_].entries.push_back({std::move(block_), stream_, std::move(mark_)});
}

std::byte* Staging::Slot::map() {
  if (mark_) mark_->event->synchronize();
  mark_.reset();
  return block_->map();
}

std::optional<Staging::Slot> Staging::take(std::int64_t bytes, std::uint64_t stream) {
  const int index = bytes <= small_bytes ? 0 : 1;
  Shelf& shelf = shelves_[index];
  const std::scoped_lock lock(mutex_);
  std::uint64_t busy_stream = 0;  // Its later blocks are busy too, so the driver need not say.
  auto entry = std::ranges::find_if(shelf.entries, [&](const Entry& candidate) {
    if (!candidate.mark) return true;
    return std::exchange(busy_stream, candidate.stream) != candidate.stream &&
           candidate.mark->event->has_passed();
  });
  if (entry == shelf.entries.end() && shelf.room > 0 &&
      shelf.bytes <= driver_.description().largest_allocation) {
    if (auto block = driver_.allocate(shelf.bytes, backend::Kind::host)) {
      --shelf.room;
      return Slot(*this, index, std::move(block), stream);
    }
  }
  if (entry == shelf.entries.end())
    entry = std::ranges::find(shelf.entries, stream, &Entry::stream);
  if (entry == shelf.entries.end()) return std::nullopt;
  Slot slot(*this, index, std::move(entry->block), stream);
  slot.use_until(std::move(entry->mark));
  shelf.entries.erase(entry);
  return slot;
}

void Staging::trim() noexcept {
  for (Shelf& shelf : shelves_) {
    while (true) {
      std::unique_lock lock(mutex_);
      if (shelf.entries.empty()) break;
      Entry entry = std::move(shelf.entries.front());
      shelf.entries.pop_front();
      ++shelf.room;
      lock.unlock();
      try {
        if (entry.mark) entry.mark->event->synchronize();
      } catch (const std::exception&) {
        std::ignore = entry.block.release();  // A failed device may still touch it.
      }
    }
  }
}

}  // namespace kiln::runtime
