// Chooses how to compute a matrix product.
#include "ops/linalg/multiply.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kiln/manipulation.hpp"
#include "ops/linalg/matrices.hpp"

namespace kiln::ops {
namespace {

/// The extents of a product, on which the best way to compute it depends.
struct Size {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;

  /// It does so little for each element that it moves, or so little in all, that fusing with its
  /// neighbours gains more than blocking would.
  bool is_light() const {
    const bool is_dot = rows == 1 && columns == 1;
    return depth == 1 || is_dot || std::min(rows, columns) * depth <= 16 ||
           std::max({rows, columns, depth}) <= 8;
  }

  /// It would leave most of a tile empty.
  bool is_narrow() const {
    const auto is_short = [](std::int64_t extent) { return extent <= 32; };
    return depth <= 4 || std::ranges::count_if(std::array{rows, columns, depth}, is_short) >= 2;
  }
};

/// On a CPU, a fused narrow product beats OpenBLAS, and from this many terms repays compiling.
constexpr double many_terms = 1 << 18;

/// Without the batch's axes of extent 1, which leaves room for one more in an array of full rank.
AnyArray compact(AnyArray x, const Shape& batch) {
  Shape unused;
  const std::size_t missing = batch.size() + 2 - x.ndim();
  for (std::size_t axis = missing; axis < batch.size(); ++axis) {
    if (batch[axis] == 1) unused.push_back(static_cast<std::int64_t>(axis - missing));
  }
  return squeeze(std::move(x), unused);
}

AnyArray multiply_lazily(AnyArray left, AnyArray right, const Shape& shape) {
  const Shape batch = batch_of(shape);
  return reshape(sum_products(expand_dims(compact(std::move(left), batch), -1),
                              expand_dims(compact(std::move(right), batch), -3), -2),
                 shape);
}

}  // namespace

AnyArray multiply_matrices(AnyArray left, AnyArray right) {
  const DType type = left.dtype();
  const std::int64_t rows = rows_of(left.shape());
  const std::int64_t columns = columns_of(right.shape());
  const std::int64_t depth = columns_of(left.shape());
  const Shape left_batch = batch_of(left.shape());
  const Shape right_batch = batch_of(right.shape());
  const Shape shape =
      extended(broadcast_shapes("matmul", left_batch, right_batch), {rows, columns});
  if (depth == 0 || element_count(shape) == 0)
    return zeros_beside(prevailing(left, right), shape, type);

  if (columns == 1 && rows > 1 && element_count(left_batch) == 1 &&
      element_count(right_batch) > 1) {
    // As rows on the left, the batch of vectors can become one matrix.
    return reshape(
        multiply_matrices(matrix_transpose(std::move(right)), matrix_transpose(std::move(left))),
        shape);
  }
  // A batch against one matrix is as good as one tall matrix.
  const std::int64_t height =
      element_count(right_batch) == 1 ? element_count(left_batch) * rows : rows;
  const Size size{height, columns, depth};
  const double terms = static_cast<double>(element_count(shape)) * static_cast<double>(depth);
  const bool is_on_cpu = left.device().internal().target().is_cpu();
  if (size.is_light() || (size.is_narrow() && is_on_cpu && terms >= many_terms)) {
    return multiply_lazily(std::move(left), std::move(right), shape);
  }
  if (auto result = multiply_with_library(left, right, shape)) return std::move(*result);
  if (height == 1 || columns == 1 || size.is_narrow()) {
    return multiply_lazily(std::move(left), std::move(right), shape);
  }
  if (is_half(type)) {
    return converted(multiply_matrices(converted(std::move(left), DType::float32),
                                       converted(std::move(right), DType::float32)),
                     type);
  }
  return multiply_in_tiles(left, right, shape);
}

}  // namespace kiln::ops
