// The kinds of reduction that a graph can hold.
#pragma once

#include <cstdint>

namespace kiln::schedule {

/// On bool, `min` is "all" and `max` is "any". Extremes propagate NaN, and `argmin` and `argmax`
/// find the first NaN, or else the first extreme. Only `sum` and `prod` take complex values, and
/// they take no bool. A `custom` one has a function, and its identity follows its terms as
/// operands.
enum class Reduction : std::uint8_t { sum, prod, min, max, argmin, argmax, custom };

inline bool finds_position(Reduction reduction) {
  return reduction == Reduction::argmin || reduction == Reduction::argmax;
}

}  // namespace kiln::schedule
