// A batch of matrix products as plain extents and strides.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/layout.hpp"
#include "runtime/linear_algebra.hpp"

namespace kiln::ops {

/// Strides are in bytes.
struct MatrixLayout {
  explicit MatrixLayout(const Layout& layout);

  /// As BLAS describes a matrix, if it can, without memory and batch.
  std::optional<library::Factor> as_factor() const;

  std::int64_t element_bytes;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// The batch's axes are as few as can be, and the result is dense. Strides are in bytes.
struct ProductLayout {
  struct Axis {
    std::int64_t extent = 1;
    std::int64_t left_stride = 0;
    std::int64_t right_stride = 0;
  };

  /// The bytes from each array's first element.
  struct Offsets {
    std::int64_t left = 0;
    std::int64_t right = 0;
    std::int64_t result = 0;
  };

  /// The operands have elements, one type, at least two axes, and batches that broadcast. Matrices
  /// on the left that share one on the right become one taller matrix, if BLAS could take that.
  ProductLayout(const Layout& left_operand, const Layout& right_operand);

  /// Visits each run of `inner.extent` products.
  void for_each_run(const std::function<void(const Offsets&)>& visit) const;

  MatrixLayout left;
  MatrixLayout right;
  Axis inner;
  std::vector<Axis> outer;
};

}  // namespace kiln::ops
