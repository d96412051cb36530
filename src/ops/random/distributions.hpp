// Turns Philox blocks into lazy arrays of random numbers.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"

namespace kiln::ops {

enum class Distribution : std::uint8_t {
  bits,     ///< Of uint32 or uint64.
  uniform,  ///< From 0 up to 1, in steps that the type holds exactly.
  normal,   ///< Of float32 or float64.
  below,    ///< A uint32 or a uint64 below a bound.
};

/// Where a block lies in a larger array.
struct Window {
  Shape whole;
  Shape origin;
};

struct Draw {
  std::uint64_t seed = 0;
  std::uint64_t number = 0;
  const Window* window = nullptr;
  std::uint64_t bound = 0;
};

detail::Handle sample(Distribution distribution, DType type, const Draw& draw, const Shape& shape,
                      const graph::Place& place);

}  // namespace kiln::ops
