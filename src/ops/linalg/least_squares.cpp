// What rests on the singular values that count: ranks, pseudo-inverses and least squares.
#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/format.hpp"
#include "kiln/linalg.hpp"
#include "kiln/operators.hpp"
#include "ops/linalg/factorise.hpp"
#include "ops/linalg/multiply.hpp"
#include "ops/linalg/operands.hpp"

namespace kiln::ops {
namespace {

/// Tells which singular values count.
class Cutoff {
 public:
  /// Checks that the first operand is a stack of matrices, and that the tolerance suits it.
  Cutoff(const Operands& call, const linalg::RelativeTolerance& tolerance)
      : array_(tolerance.array()) {
    call.check_matrix();
    const double epsilon = real_type(call.type()) == DType::float64
                               ? std::numeric_limits<double>::epsilon()
                               : std::numeric_limits<float>::epsilon();
    const auto side =
        static_cast<double>(std::max(rows_of(call.shape()), columns_of(call.shape())));
    number_ = tolerance.number().value_or(epsilon * side);
    if (!array_) return;
    const Handle& handle = checked(call.name(), array_->handle());
    const DType type = graph::type_of(handle);
    if (is_complex(type) || is_record(type)) {
      fail<TypeError>("{}: rtol must be real, not {}", call.name(), type);
    }
    check_same_device(call.name(), call.device(), graph::device_of(handle));
    check_broadcast(call.name(), graph::shape_of(handle), batch_of(call.shape()));
  }

  /// A zero never counts, whatever the tolerance.
  AnyArray counts(const AnyArray& values) const {
    const AnyArray largest = values(ellipsis, slice(1));
    AnyArray limit =
        array_ ? largest * expand_dims(converted(*array_, values.dtype()), -1) : largest * number_;
    return values > maximum(std::move(limit), 0);
  }

  /// V, with each column divided by its singular value or else zero, times `right`.
  AnyArray apply_inverse(const Singular& parts, AnyArray right) const {
    // The reciprocal of a subnormal overflows where the result need not, and makes NaN of zeros.
    const bool is_double = parts.s.dtype() == DType::float64;
    const AnyArray counted = counts(parts.s);
    const AnyArray is_tiny =
        any(counted & (parts.s < (is_double ? 0x1p-1000 : 0x1p-110)), -1, keepdims);
    const AnyArray scale = converted(where(is_tiny, 0x1p64F, 1.F), parts.s.dtype());
    AnyArray vectors = conjugated(matrix_transpose(parts.vh)) *
                       expand_dims(where(counted, reciprocal(parts.s * scale), 0), -2);
    return multiply_matrices(std::move(vectors), std::move(right)) * expand_dims(scale, -1);
  }

 private:
  std::optional<AnyArray> array_;
  double number_ = 0;
};

AnyArray adjoint(AnyArray x) { return matrix_transpose(conjugated(std::move(x))); }

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::linear {

using ops::multiply_matrices;
using ops::Operands;
using ops::Vectors;

Handle matrix_rank(const Operand& x, const RankOptions& options) {
  const Operands call({"matrix_rank", rules::division}, {&x, 1});
  const ops::Cutoff cutoff(call, options.rtol);
  return sum(cutoff.counts(
                 ops::decompose_singular(call.name(), call.take_widened(), Vectors::none).s),
             -1)
      .handle();
}

Handle pinv(const Operand& x, const RankOptions& options) {
  const Operands call({"pinv", rules::division}, {&x, 1});
  const ops::Cutoff cutoff(call, options.rtol);
  const ops::Singular parts =
      ops::decompose_singular(call.name(), call.take_widened(), Vectors::reduced);
  return call.finish(cutoff.apply_inverse(parts, ops::adjoint(parts.u)));
}

linalg::LstsqResult<Handle, Handle, Handle> lstsq(const Operand& x1, const Operand& x2,
                                                  const RankOptions& options) {
  const std::array operands = {x1, x2};
  const Operands call({"lstsq", rules::division}, operands);
  const ops::Cutoff cutoff(call, options.rtol);
  const bool is_vector = call.shape(1).size() == 1;
  call.check_right_sides();
  auto [a, b] = call.take<2>(ops::working_type(call.type()));
  if (is_vector) b = expand_dims(std::move(b), 1);

  const ops::Singular parts = ops::decompose_singular(call.name(), a, Vectors::reduced);
  AnyArray solution = cutoff.apply_inverse(parts, multiply_matrices(ops::adjoint(parts.u), b));
  AnyArray residuals =
      sum(ops::squared_magnitude(multiply_matrices(std::move(a), solution) - std::move(b)), -2);
  if (is_vector) {
    solution = squeeze(std::move(solution), -1);
    residuals = squeeze(std::move(residuals), -1);
  }
  return {call.finish(std::move(solution)), call.finish_real(std::move(residuals)),
          sum(cutoff.counts(parts.s), -1).handle(), call.finish_real(parts.s)};
}

}  // namespace kiln::detail::linear
