// Reads the subscripts of an Einstein summation, and checks them against the operands' shapes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kiln/shape.hpp"

namespace kiln::ops {

/// A label for each axis: a letter's code, or below `max_rank` a place within the ellipsis, counted
/// from its end.
using Labels = std::vector<int>;

inline constexpr int label_count = 128;

struct Subscripts {
  /// Throws `ValueError` for malformed text, and `ShapeError` for shapes that do not fit it.
  Subscripts(std::string_view text, std::span<const Shape> shapes);

  std::vector<Labels> inputs;
  Labels output;
  /// Of each label. An operand may have 1 instead, which broadcasts.
  std::array<std::int64_t, label_count> extents{};
};

}  // namespace kiln::ops
