// What rests on the LU factors of square matrices: solutions, inverses, powers and determinants.
#include <array>
#include <utility>

#include "core/format.hpp"
#include "kiln/creation.hpp"
#include "kiln/linalg.hpp"
#include "kiln/operators.hpp"
#include "ops/linalg/factorise.hpp"
#include "ops/linalg/multiply.hpp"
#include "ops/linalg/operands.hpp"

namespace kiln::ops {
namespace {

AnyArray room_for_pivots(const AnyArray& matrices) {
  const Shape& shape = matrices.shape();
  return empty_beside(matrices, extended(batch_of(shape), {shape.back()}), DType::int64);
}

/// Each row of `sides`, which it overwrites, is a right-hand side. They have the whole batch.
AnyArray solve_rows(std::string_view operation, AnyArray a, AnyArray sides) {
  if (sides.size() == 0) return sides;
  const Shape batch = batch_of(a.shape());
  const std::int64_t order = a.shape().back();
  // One matrix is factorised once, and takes the sides of the whole batch together.
  if (element_count(batch) > 1) {
    a = broadcast_to(std::move(a), extended(batch_of(sides.shape()), {order, order}));
  }
  Factors factors{.matrix = transposed(std::move(a)), .left = std::move(sides)};
  factors.values = room_for_pivots(factors.matrix);
  factorise(operation, Routine::solve, factors, batch);
  return std::move(factors.left);
}

AnyArray invert(std::string_view operation, AnyArray x) {
  AnyArray identities = identities_beside(x, batch_of(x.shape()), x.shape().back());
  return matrix_transpose(solve_rows(operation, std::move(x), std::move(identities)));
}

/// The numbers whose product is the determinant: U's diagonal, negated where rows were swapped.
AnyArray determinant_factors(const Operands& call) {
  call.check_square();
  const Shape batch = batch_of(call.shape());
  const std::int64_t order = call.shape().back();
  // The transpose, which is how the library reads it, has the same determinant.
  Factors factors{call.take_widened().copy()};
  factors.values = room_for_pivots(factors.matrix);
  factorise(call.name(), Routine::lu, factors, batch);
  const Device device = factors.matrix.device();
  const AnyArray diagonal = linalg::diagonal(std::move(factors.matrix));
  return where(std::move(factors.values) == arange<std::int64_t>(1, order + 1, device), diagonal,
               -diagonal);
}

linalg::SlogdetResult<AnyArray, AnyArray> sign_and_logarithm(const AnyArray& factors) {
  // Adding 0 turns the -0 of a singular matrix into 0.
  return {prod(sign(factors), -1) + 0, sum(log(abs(factors)), -1)};
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::linear {

using ops::Operands;

Handle solve(const Operand& x1, const Operand& x2) {
  const std::array operands = {x1, x2};
  const Operands call({"solve", rules::division}, operands);
  call.check_square();
  const bool is_vector = call.shape(1).size() == 1;
  const Shape shape = call.check_right_sides();
  auto [a, b] = call.take<2>(ops::working_type(call.type()));
  if (is_vector) b = expand_dims(std::move(b), 1);
  AnyArray sides = ops::transposed(broadcast_to(std::move(b), shape));
  AnyArray rows = ops::solve_rows(call.name(), std::move(a), std::move(sides));
  return call.finish(is_vector ? squeeze(std::move(rows), -2) : matrix_transpose(std::move(rows)));
}

Handle inv(const Operand& x) {
  const Operands call({"inv", rules::division}, {&x, 1});
  call.check_square();
  return call.finish(ops::invert(call.name(), call.take_widened()));
}

Handle matrix_power(const Operand& x, std::int64_t n) {
  const Operands call({"matrix_power", rules::any_type}, {&x, 1});
  call.check_square();
  if (n < 0 && !is_inexact(call.type())) {
    fail<TypeError>("matrix_power: {} has no negative powers; convert with astype", call.type());
  }
  AnyArray square = call.take_widened();
  if (n == 0) {
    return call.finish(
        ops::identities_beside(square, ops::batch_of(square.shape()), square.shape().back()));
  }
  if (n == 1) return call.finish(std::move(square).copy());
  if (n < 0) square = ops::invert(call.name(), std::move(square));
  AnyArray power;
  for (std::uint64_t bits = n < 0 ? -static_cast<std::uint64_t>(n) : n;;) {
    if ((bits & 1U) != 0)
      power = power.handle() ? ops::multiply_matrices(std::move(power), square) : square;
    bits >>= 1U;
    if (bits == 0) return call.finish(std::move(power));
    square = ops::multiply_matrices(square, square);
  }
}

Handle det(const Operand& x) {
  const Operands call({"det", rules::division}, {&x, 1});
  const AnyArray factors = ops::determinant_factors(call);
  // The plain product is the more accurate, unless a part of it left the type's range.
  const AnyArray product = prod(factors, -1);
  auto [sign, logarithm] = ops::sign_and_logarithm(factors);
  return call.finish(where(isfinite(product) & (product != 0), product,
                           std::move(sign) * exp(std::move(logarithm))));
}

linalg::SlogdetResult<Handle, Handle> slogdet(const Operand& x) {
  const Operands call({"slogdet", rules::division}, {&x, 1});
  auto [sign, logarithm] = ops::sign_and_logarithm(ops::determinant_factors(call));
  return {call.finish(std::move(sign)), call.finish_real(std::move(logarithm))};
}

}  // namespace kiln::detail::linear
