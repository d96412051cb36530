// Seeded random choices that are the same with every compiler.
#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "random/eager_array.hpp"

namespace kiln::random_programs {

/// The standard fixes an engine's numbers, but not its distributions', so this uses none. Nor does
/// it fix the order of a call's arguments: never draw in two of them.
class Chance {
 public:
  explicit Chance(std::uint32_t seed) : random_(seed) {}

  std::int64_t below(std::uint64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  bool one_in(std::uint64_t chances) { return below(chances) == 0; }

  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }

  Action among(Actions actions) {
    return static_cast<Action>(
        between(static_cast<int>(actions.first), static_cast<int>(actions.last)));
  }

  /// Throws `InvalidStep` if there is nothing to pick.
  template <class T>
  T pick(const std::vector<T>& choices) {
    require(!choices.empty());
    return choices[below(choices.size())];
  }

  template <class T>
  std::vector<T> shuffled(std::vector<T> items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
    return items;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace kiln::random_programs
