// Arrays whose values tell their positions, and expectations written one element at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "core/layout.hpp"
#include "kiln/indexing.hpp"
#include "kiln/joining.hpp"
#include "kiln/kiln.hpp"
#include "kiln/rearrangement.hpp"
#include "support/counting.hpp"
#include "support/support.hpp"

namespace kiln::test {

inline Array<int> ints(std::initializer_list<int> values) { return from_host(std::vector(values)); }

/// Matches the array that has `value(position)` at each position.
inline ArrayMatcher IsTabulated(const Shape& shape,
                                const std::function<std::int64_t(const Shape&)>& value) {
  std::vector<int> values(element_count(shape));
  Shape position = std::vector<int>(shape.size());
  for (int& next : values) {
    next = static_cast<int>(value(position));
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      position[axis] = (position[axis] + 1) % shape[axis];
      if (position[axis] != 0) break;
    }
  }
  return IsArray(shape, values);
}

}  // namespace kiln::test
