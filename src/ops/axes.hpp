// Checks the axes that a function is given, and works out what reducing them leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kiln/axes.hpp"
#include "kiln/shape.hpp"

namespace kiln {
struct KeepDims;
}

namespace kiln::ops {

/// Distinct axes in `[0, rank)`, in the order given.
Shape resolve_axes(std::string_view operation, const Axes& axes, std::size_t rank);

/// The same axes as bits.
std::uint32_t axis_mask(std::string_view operation, const Axes& axes, std::size_t rank);

inline bool has_axis(std::uint32_t mask, std::size_t axis) { return (mask >> axis & 1U) != 0; }

/// What reducing some axes of a shape leaves.
struct Reduced {
  Reduced(std::string_view operation, const Shape& whole, const Axes& axes, KeepDims keep);

  /// Throws `ValueError` if the results would have no elements behind them.
  void check_elements(std::string_view operation, const Shape& whole) const;

  std::uint32_t mask;
  std::int64_t count = 1;  ///< Of the elements behind each result.
  Shape shape;
};

}  // namespace kiln::ops
