// Keeps what was lately made from something with a digest, for all threads.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "core/gate.hpp"
#include "core/lru_cache.hpp"
#include "runtime/device.hpp"
#include "runtime/digest.hpp"

namespace kiln::schedule {

/// For `runtime::digest_of`. The items are contiguous, and have no padding.
template <class Items>
std::string_view bytes_of(const Items& items) {
  const auto* const first = std::to_address(items.begin());
  return {reinterpret_cast<const char*>(first), items.size() * sizeof *first};
}

struct CacheKey {
  runtime::Digest digest;
  const runtime::Device* device = nullptr;
  int variant = 0;

  friend bool operator==(const CacheKey&, const CacheKey&) = default;
};

template <class T>
class SharedCache {
 public:
  explicit SharedCache(std::size_t capacity) : entries_(capacity) {}

  /// Null if absent.
  std::shared_ptr<const T> find(const CacheKey& key) {
    const std::lock_guard lock(mutex_);
    const auto* found = entries_.find(key);
    return found != nullptr ? *found : nullptr;
  }

  /// Replaces any value that the key has.
  void insert(const CacheKey& key, std::shared_ptr<const T> value) {
    // Unloading a kernel may wait for its device, so what is dropped outlives the lock.
    std::optional<std::shared_ptr<const T>> dropped;
    const std::lock_guard lock(mutex_);
    if (auto* known = entries_.find(key)) {
      dropped = std::exchange(*known, std::move(value));
    } else {
      dropped = entries_.insert(key, std::move(value));
    }
  }

 private:
  struct Hash {
    std::size_t operator()(const CacheKey& key) const { return key.digest.low; }
  };

  gate::Mutex mutex_;
  LruCache<CacheKey, std::shared_ptr<const T>, Hash> entries_;
};

}  // namespace kiln::schedule
