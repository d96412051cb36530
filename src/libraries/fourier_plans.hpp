// Keeps the plans that a module for Fourier transforms used last.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>

#include "core/lru_cache.hpp"
#include "runtime/fourier.hpp"

namespace kiln::library {

/// Safe from any thread. A plan that is pushed out lives on while somebody runs it.
template <class Plan>
class FourierPlans {
 public:
  /// The plan for the transform's sizes and layout, which `make()` gives if there is none yet; that
  /// may be null. `variant` is whatever else the plan depends on.
  template <class Make>
  std::shared_ptr<Plan> find(const Transform& transform, std::int64_t variant, const Make& make) {
    const std::string key = key_of(transform, variant);
    std::unique_lock lock(mutex_);
    if (const auto* found = plans_.find(key)) return *found;
    lock.unlock();
    std::shared_ptr<Plan> plan = make();
    lock.lock();
    const auto evicted = plans_.insert(key, plan);
    lock.unlock();
    return plan;
  }

 private:
  /// A plan's tables can be as large as its signal.
  static constexpr std::size_t capacity = 32;

  static std::string key_of(const Transform& transform, std::int64_t variant) {
    std::string key;
    const auto add = [&](std::initializer_list<std::int64_t> words) {
      key.append(reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(std::int64_t));
    };
    add({variant, static_cast<std::int64_t>(transform.signal), transform.is_double,
         transform.is_inverse, std::ssize(transform.dimensions)});
    for (const auto* list : {&transform.dimensions, &transform.batch}) {
      for (const auto& [extent, input, output] : *list) add({extent, input, output});
    }
    return key;
  }

  std::mutex mutex_;
  LruCache<std::string, std::shared_ptr<Plan>, std::hash<std::string>> plans_{capacity};
};

}  // namespace kiln::library
