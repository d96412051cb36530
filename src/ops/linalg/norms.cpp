// The norms of vectors and of matrices.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/format.hpp"
#include "kiln/linalg.hpp"
#include "kiln/operators.hpp"
#include "ops/linalg/factorise.hpp"
#include "ops/linalg/operands.hpp"

namespace kiln::ops {
namespace {

bool is_empty_along(const Shape& shape, const Shape& axes) {
  return std::ranges::any_of(axes, [&](std::int64_t axis) { return shape[axis] == 0; });
}

[[noreturn]] void fail_without_smallest(const Operands& call, double order) {
  fail<ValueError>("{}: ord {} takes a minimum, and shape {} has nothing to take it of",
                   call.name(), order, call.shape());
}

/// The largest of magnitudes for a positive order, which is 0 of none; or else the smallest.
AnyArray extreme(AnyArray magnitudes, double order, const Axes& axes, KeepDims keep) {
  if (magnitudes.size() == 0) return sum(std::move(magnitudes), axes, keep);
  return order > 0 ? max(std::move(magnitudes), axes, keep)
                   : min(std::move(magnitudes), axes, keep);
}

AnyArray norm(AnyArray x, double order, const Axes& axes, KeepDims keep) {
  if (order == 2) return sqrt(sum(squared_magnitude(std::move(x)), axes, keep));
  if (order == 1) return sum(abs(std::move(x)), axes, keep);
  if (order == 0) return sum(std::move(x) != 0, axes, keep);
  if (std::isinf(order)) return extreme(abs(std::move(x)), order, axes, keep);
  return pow(sum(pow(abs(std::move(x)), order), axes, keep), 1 / order);
}

AnyArray singular_values(const Operands& call) {
  return decompose_singular(call.name(), call.take_widened(), Vectors::none).s;
}

AnyArray norm_of_matrices(const Operands& call, const linalg::MatrixOrder& ord) {
  constexpr KeepDims drop(false);
  if (ord.named() == linalg::Norm::fro) return norm(call.take_widened(), 2, {-2, -1}, drop);
  if (ord.named() == linalg::Norm::nuc) return sum(singular_values(call), -1);
  const double order = ord.number();
  const double size = std::abs(order);
  if (size != 1 && size != 2 && !std::isinf(size)) {
    fail<ValueError>("matrix_norm: ord is {}, not fro, nuc, 1, 2, infinity or their negatives",
                     order);
  }
  const bool lacks_rows = size != 1 && rows_of(call.shape()) == 0;
  const bool lacks_columns = !std::isinf(size) && columns_of(call.shape()) == 0;
  if (order < 0 && (lacks_rows || lacks_columns)) fail_without_smallest(call, order);
  return extreme(
      size == 2 ? singular_values(call) : sum(abs(call.take_widened()), size == 1 ? -2 : -1), order,
      -1, drop);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::linear {

Handle vector_norm(const Operand& x, const Axes& axes, linalg::VectorNormOptions options,
                   KeepDims keep) {
  const ops::Operands call({"vector_norm", rules::division}, {&x, 1});
  const Shape resolved = ops::resolve_axes(call.name(), axes, call.shape().size());
  if (std::isnan(options.ord)) fail<ValueError>("vector_norm: ord is NaN");
  if (std::isinf(options.ord) && options.ord < 0 && ops::is_empty_along(call.shape(), resolved)) {
    ops::fail_without_smallest(call, options.ord);
  }
  return call.finish_real(ops::norm(call.take_widened(), options.ord, resolved, keep));
}

Handle matrix_norm(const Operand& x, linalg::MatrixNormOptions options, KeepDims keep) {
  const ops::Operands call({"matrix_norm", rules::division}, {&x, 1});
  call.check_matrix();
  AnyArray norms = ops::norm_of_matrices(call, options.ord);
  return call.finish_real(keep.value ? expand_dims(std::move(norms), {-2, -1}) : std::move(norms));
}

}  // namespace kiln::detail::linear
