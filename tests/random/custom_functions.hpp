// The functions that programs call besides kiln's own: sources of data, and traced lambdas.
#pragma once

#include <cstdint>

#include "kiln/array.hpp"
#include "kiln/reduction.hpp"
#include "random/numbers.hpp"

namespace kiln::random_programs {

/// Uploads `random_elements`.
AnyArray noise(DType type, const Shape& shape, std::int64_t seed);
/// On the CPU, those lie just before or just after a guard page.
AnyArray guarded_noise(DType type, const Shape& shape, std::int64_t seed, bool guard_is_after);

/// In row-major order.
Numbers elements_of(const AnyArray& array);
/// Whether the element at that place among them is right.
inline bool holds(const AnyArray& array, std::size_t place, const Answer& answer) {
  return answer.admits(elements_of(array).at(place));
}

// Of int32.
AnyArray reduce_by_xor(AnyArray x, const Axes& axes, KeepDims keep);
/// The latest odd element, or else 0: associative, but not commutative.
AnyArray scan_for_last_odd(AnyArray x, std::int64_t axis);
/// Steps of Collatz's iteration, until they run out or the value is below 2.
AnyArray map_with_loop(AnyArray x, std::int64_t steps);
/// Reverses each run of 16 elements through local memory, with -1 beyond the end.
AnyArray reverse_in_groups(AnyArray x);

// Of float32, each one of a map's two results.
/// `x - y`, or else `x * y`.
AnyArray map_to_pair(AnyArray x, AnyArray y, bool second);
/// `x - y`, or else `y` as an int16.
AnyArray map_to_struct(AnyArray x, AnyArray y, bool second);

}  // namespace kiln::random_programs
