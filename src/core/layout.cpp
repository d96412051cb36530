// Checks shapes and answers questions about strided layouts.
#include "core/layout.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/format.hpp"

namespace kiln {
namespace {

/// The bytes that a layout can touch within each period of `period` bytes, starting in the first.
ByteRange range_modulo(const Layout& layout, std::int64_t period) {
  Layout rest = layout;
  for (std::int64_t& stride : rest.strides) {
    if (stride % period == 0) stride = 0;
  }
  const ByteRange range = byte_range(rest);
  const std::int64_t begin = (range.begin % period + period) % period;
  return {begin, begin + range.end - range.begin};
}

/// Whether the layouts keep to different parts of every period, as two columns of a matrix do.
bool interleave(const Layout& a, const Layout& b, std::int64_t period) {
  ByteRange low = range_modulo(a, period);
  ByteRange high = range_modulo(b, period);
  if (high.begin < low.begin) std::swap(low, high);
  return low.end <= high.begin && high.end <= low.begin + period;
}

}  // namespace

void check_shape(std::string_view operation, const Shape& shape, DType type) {
  std::int64_t bytes = itemsize(type);
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ShapeError>("{}: shape {} has a negative extent", operation, shape);
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      fail<ShapeError>("{}: shape {} of {} is too large: its size in bytes overflows", operation,
                       shape, type);
    }
  }
}

Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const std::int64_t left = a[a.size() - back];
    const std::int64_t right = b[b.size() - back];
    if (left != right && left != 1 && right != 1) {
      fail<ShapeError>("{}: shapes {} and {} do not broadcast: axis -{} has {} and {}", operation,
                       a, b, back, left, right);
    }
    result[result.size() - back] = left == 1 ? right : left;
  }
  return result;
}

Strides row_major_strides(const Shape& shape, std::int64_t unit) {
  Strides strides = shape;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = unit;
    unit *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Layout row_major_layout(DType type, const Shape& shape) {
  return {type, shape, row_major_strides(shape, itemsize(type))};
}

bool is_row_major(const Layout& layout) {
  if (element_count(layout.shape) == 0) return true;
  std::int64_t dense = itemsize(layout.type);
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != dense) return false;
    dense *= layout.shape[axis];
  }
  return true;
}

ByteRange byte_range(const Layout& layout) {
  if (element_count(layout.shape) == 0) return {};
  ByteRange range{layout.offset, layout.offset + itemsize(layout.type)};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis];
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool may_overlap(const Layout& a, const Layout& b) {
  const ByteRange first = byte_range(a);
  const ByteRange second = byte_range(b);
  if (std::max(first.begin, second.begin) >= std::min(first.end, second.end)) return false;
  return std::ranges::none_of(a.strides, [&](std::int64_t stride) {
    return stride != 0 && interleave(a, b, std::abs(stride));
  });
}

}  // namespace kiln
