// Merges the axes of a batch of products, and describes its matrices as BLAS does.
#include "ops/linalg/product_layout.hpp"

#include <algorithm>

namespace kiln::ops {
namespace {

using Axis = ProductLayout::Axis;

/// The distance in elements between lines that are contiguous and do not overlap.
std::optional<std::int64_t> leading_extent(std::int64_t lines, std::int64_t line_stride,
                                           std::int64_t length, std::int64_t step,
                                           std::int64_t element_bytes) {
  if (length > 1 && step != element_bytes) return std::nullopt;
  if (lines == 1) return length;
  if (line_stride % element_bytes != 0 || line_stride < length * element_bytes) return std::nullopt;
  return line_stride / element_bytes;
}

/// Both axes as one, if the outer continues where the inner ends.
std::optional<Axis> merged(const Axis& outer, const Axis& inner) {
  if (inner.extent == 1) return outer;
  if (outer.left_stride != inner.left_stride * inner.extent ||
      outer.right_stride != inner.right_stride * inner.extent) {
    return std::nullopt;
  }
  return Axis{outer.extent * inner.extent, inner.left_stride, inner.right_stride};
}

std::vector<Axis> batch_axes(const Layout& left, const Layout& right) {
  std::vector<Axis> axes;
  for (std::size_t back = std::max(left.shape.size(), right.shape.size()); back > 2; --back) {
    Axis axis;
    const auto stride_in = [&](const Layout& layout) -> std::int64_t {
      const std::size_t rank = layout.shape.size();
      if (back > rank || layout.shape[rank - back] == 1) return 0;
      axis.extent = layout.shape[rank - back];
      return layout.strides[rank - back];
    };
    axis.left_stride = stride_in(left);
    axis.right_stride = stride_in(right);
    if (axis.extent == 1) continue;
    if (const auto both = axes.empty() ? std::nullopt : merged(axes.back(), axis)) {
      axes.back() = *both;
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

}  // namespace

MatrixLayout::MatrixLayout(const Layout& layout)
    : element_bytes(itemsize(layout.type)),
      rows(layout.shape[layout.shape.size() - 2]),
      columns(layout.shape.back()),
      row_stride(layout.strides[layout.strides.size() - 2]),
      column_stride(layout.strides.back()) {}

std::optional<library::Factor> MatrixLayout::as_factor() const {
  if (const auto leading =
          leading_extent(rows, row_stride, columns, column_stride, element_bytes)) {
    return library::Factor{.is_transposed = false, .leading = *leading};
  }
  if (const auto leading =
          leading_extent(columns, column_stride, rows, row_stride, element_bytes)) {
    return library::Factor{.is_transposed = true, .leading = *leading};
  }
  return std::nullopt;
}

ProductLayout::ProductLayout(const Layout& left_operand, const Layout& right_operand)
    : left(left_operand), right(right_operand), outer(batch_axes(left_operand, right_operand)) {
  if (!outer.empty() && outer.back().right_stride == 0) {
    if (const auto rows = merged(outer.back(), {left.rows, left.row_stride, 0})) {
      MatrixLayout taller = left;
      taller.rows = rows->extent;
      taller.row_stride = rows->left_stride;
      if (taller.as_factor()) {
        left = taller;
        outer.pop_back();
      }
    }
  }
  if (outer.empty()) return;
  inner = outer.back();
  outer.pop_back();
}

void ProductLayout::for_each_run(const std::function<void(const Offsets&)>& visit) const {
  std::int64_t runs = 1;
  for (const Axis& axis : outer) runs *= axis.extent;
  const std::int64_t run_bytes = inner.extent * left.rows * right.columns * left.element_bytes;
  for (std::int64_t run = 0; run < runs; ++run) {
    Offsets offsets{.result = run * run_bytes};
    std::int64_t rest = run;
    for (std::size_t axis = outer.size(); axis-- > 0;) {
      offsets.left += rest % outer[axis].extent * outer[axis].left_stride;
      offsets.right += rest % outer[axis].extent * outer[axis].right_stride;
      rest /= outer[axis].extent;
    }
    visit(offsets);
  }
}

}  // namespace kiln::ops
