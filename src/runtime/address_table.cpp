// Keeps ranges sorted by their starts, and searches back from an address as far as the longest.
#include "runtime/address_table.hpp"

#include <algorithm>
#include <iterator>

#include "runtime/device.hpp"

namespace kiln::runtime {

void AddressTable::add_block(const Buffer& block) {
  if (block.address() == 0) return;
  const std::scoped_lock lock(mutex_);
  blocks_[block.address()] = block.capacity();
}

void AddressTable::remove_block(const Buffer& block) noexcept {
  const std::scoped_lock lock(mutex_);
  blocks_.erase(block.address());
}

bool AddressTable::is_pooled(std::uintptr_t start, std::int64_t bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto after = blocks_.lower_bound(start + bytes);
  if (after == blocks_.begin()) return false;
  const auto [first, capacity] = *std::prev(after);
  return start < first + capacity;
}

template <class Visit>
void AddressTable::search(const Index& index, std::uintptr_t start, std::int64_t bytes,
                          Visit visit) {
  auto entry = index.by_start.lower_bound(start + bytes);
  while (entry != index.by_start.begin()) {
    const auto [first, buffer] = *--entry;
    if (first + index.longest <= start) return;
    if (first + buffer->size() > start && visit(*buffer, first)) return;
  }
}

void AddressTable::add(const BufferPtr& buffer, Side side, std::uintptr_t start) {
  std::atomic<std::uintptr_t>& known_at = buffer->known_at_[static_cast<int>(side)];
  Index& index = sides_[static_cast<int>(side)];
  const std::scoped_lock lock(mutex_);
  if (known_at == start) return;
  if (buffer->is_foreign()) {
    search(index, start, buffer->size(), [&](Buffer& other, std::uintptr_t /*first*/) {
      if (!other.is_foreign()) return false;
      buffer->device().ordering().add_alias(other);
      buffer->device().ordering().add_alias(*buffer);
      return false;
    });
  }
  index.by_start.emplace(start, buffer.get());
  if (!knows(*buffer)) buffer->self_ = buffer;
  erase(*buffer, side);
  index.longest = std::max<std::uintptr_t>(index.longest, buffer->size());
  known_at = start;
}

void AddressTable::erase(Buffer& buffer, Side side) noexcept {
  Index& index = sides_[static_cast<int>(side)];
  auto [entry, end] = index.by_start.equal_range(buffer.known_at_[static_cast<int>(side)]);
  while (entry != end && entry->second != &buffer) ++entry;
  if (entry != end) index.by_start.erase(entry);
  if (index.by_start.empty()) index.longest = 0;
  buffer.known_at_[static_cast<int>(side)] = 0;
}

void AddressTable::forget(Buffer& buffer) noexcept {
  const std::scoped_lock lock(mutex_);
  erase(buffer, Side::device);
  erase(buffer, Side::host);
  buffer.self_.reset();
}

Position AddressTable::find(Side side, std::uintptr_t start, std::int64_t bytes) const {
  Position found;
  const std::scoped_lock lock(mutex_);
  search(sides_[static_cast<int>(side)], start, 1, [&](Buffer& buffer, std::uintptr_t first) {
    const auto offset = static_cast<std::int64_t>(start - first);
    if (bytes <= buffer.size() - offset) found = {buffer.self_.lock(), offset};
    return found.buffer != nullptr;
  });
  return found;
}

}  // namespace kiln::runtime
