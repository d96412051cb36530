// Strided layouts: where each element of an array lies in its storage.
#pragma once

#include <cstdint>
#include <string_view>

#include "kiln/dtype.hpp"
#include "kiln/shape.hpp"

namespace kiln {

/// Element `(i, j, …)` starts at byte `offset + i * strides[0] + j * strides[1] + …`.
struct Layout {
  DType type;
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// A half-open range of bytes.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// Throws `ShapeError` for a negative extent, or a size in bytes that overflows.
void check_shape(std::string_view operation, const Shape& shape, DType type);

/// The shape to which both broadcast; throws `ShapeError` if there is none.
Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b);

/// The strides of a dense row-major array whose elements take `unit` each.
Strides row_major_strides(const Shape& shape, std::int64_t unit);

Layout row_major_layout(DType type, const Shape& shape);

/// Whether the elements are dense and in row-major order, from any offset.
bool is_row_major(const Layout& layout);

/// From the first byte of the lowest element to the end of the highest; empty without elements.
ByteRange byte_range(const Layout& layout);

/// False only if no byte belongs to both layouts, which describe the same storage.
bool may_overlap(const Layout& a, const Layout& b);

}  // namespace kiln
