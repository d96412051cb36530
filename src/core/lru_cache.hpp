// A map of bounded size that forgets what was used longest ago.
#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <unordered_map>
#include <utility>

namespace kiln {

template <class Key, class Value, class Hash>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// Null if absent; valid until the next `insert`.
  Value* find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->second;
  }

  /// Keeps the old value if the key is present. Returns the value that had to make room, if any, so
  /// that a caller with a lock can destroy it outside that.
  std::optional<Value> insert(const Key& key, Value value) {
    if (find(key) != nullptr) return std::nullopt;
    Entries added;
    added.emplace_back(key, std::move(value));
    index_.emplace(key, added.begin());
    entries_.splice(entries_.begin(), added);
    if (entries_.size() <= capacity_) return std::nullopt;
    std::optional<Value> evicted = std::move(entries_.back().second);
    index_.erase(entries_.back().first);
    entries_.pop_back();
    return evicted;
  }

 private:
  using Entries = std::list<std::pair<Key, Value>>;

  std::size_t capacity_;
  Entries entries_;  ///< Most recently used first.
  std::unordered_map<Key, typename Entries::iterator, Hash> index_;
};

}  // namespace kiln
