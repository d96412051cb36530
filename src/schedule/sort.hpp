// Orders the scheduler's short lists.
#pragma once

#include <functional>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln::schedule {

/// Highest key first; equal ones keep their order. (Clang warns about libstdc++ 12's
/// `stable_sort`.)
template <class T, class Key>
void sort_descending(std::vector<T>& items, const Key& key) {
  std::multimap<std::decay_t<std::invoke_result_t<Key, T&>>, T, std::greater<>> sorted;
  for (T& item : items) {
    const auto position = std::invoke(key, item);
    sorted.emplace(position, std::move(item));
  }
  items.clear();
  for (auto& entry : sorted) items.push_back(std::move(entry.second));
}

}  // namespace kiln::schedule
