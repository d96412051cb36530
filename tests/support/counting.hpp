// An array whose values tell their positions.
#pragma once

#include <numeric>
#include <vector>

#include "core/layout.hpp"
#include "kiln/kiln.hpp"

namespace kiln::test {

/// 0, 1, 2… in memory.
inline Array<int> counting(const Shape& shape) {
  std::vector<int> values(element_count(shape));
  std::iota(values.begin(), values.end(), 0);
  return from_host(values, shape);
}

}  // namespace kiln::test
