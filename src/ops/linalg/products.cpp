// matmul, tensordot, and the products of vectors.
#include "kiln/products.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/format.hpp"
#include "kiln/manipulation.hpp"
#include "ops/linalg/multiply.hpp"
#include "ops/linalg/operands.hpp"

namespace kiln::ops {
namespace {

Shape other_axes(std::size_t rank, const Shape& axes) {
  Shape others;
  for (std::int64_t axis = 0; std::cmp_less(axis, rank); ++axis) {
    if (std::ranges::count(axes, axis) == 0) others.push_back(axis);
  }
  return others;
}

Handle contract(const Operands& call, const Axes& axes1, const Axes& axes2) {
  const Shape& shape1 = call.shape(0);
  const Shape& shape2 = call.shape(1);
  const Shape summed1 = resolve_axes(call.name(), axes1, shape1.size());
  const Shape summed2 = resolve_axes(call.name(), axes2, shape2.size());
  if (summed1.size() != summed2.size()) {
    fail<ValueError>("tensordot: the axes {} and {} differ in number", summed1, summed2);
  }
  for (std::size_t pair = 0; pair < summed1.size(); ++pair) {
    if (shape1[summed1[pair]] == shape2[summed2[pair]]) continue;
    fail<ShapeError>("tensordot: axis {} of shape {} and axis {} of shape {} differ in extent",
                     summed1[pair], shape1, summed2[pair], shape2);
  }
  const Shape kept1 = other_axes(shape1.size(), summed1);
  const Shape kept2 = other_axes(shape2.size(), summed2);
  check_rank(call.name(), kept1.size() + kept2.size());
  Shape shape;
  for (const std::int64_t axis : kept1) shape.push_back(shape1[axis]);
  for (const std::int64_t axis : kept2) shape.push_back(shape2[axis]);
  call.check_result(shape);

  auto [a, b] = call.take<2>(call.type());
  return reshape(multiply_matrices(as_matrices(std::move(a), {}, kept1, summed1),
                                   as_matrices(std::move(b), {}, summed2, kept2)),
                 shape)
      .handle();
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle matmul(const Operand& x1, const Operand& x2) {
  const std::array operands = {x1, x2};
  const ops::Operands call(signatures::matmul, operands);
  const Shape& shape1 = call.shape(0);
  const Shape& shape2 = call.shape(1);
  if (shape1.empty() || shape2.empty()) {
    fail<ShapeError>("matmul: shapes {} and {} must each have an axis; scale with *", shape1,
                     shape2);
  }
  const bool is_row = shape1.size() == 1;
  const bool is_column = shape2.size() == 1;
  const std::int64_t depth = is_column ? shape2[0] : ops::rows_of(shape2);
  if (shape1.back() != depth) {
    fail<ShapeError>("matmul: shapes {} and {} do not fit: the summed axes have {} and {} elements",
                     shape1, shape2, shape1.back(), depth);
  }
  Shape shape = call.broadcast(ops::batch_of(shape1), ops::batch_of(shape2));
  if (!is_row) shape.push_back(ops::rows_of(shape1));
  if (!is_column) shape.push_back(ops::columns_of(shape2));
  call.check_result(shape);

  auto [a, b] = call.take<2>(call.type());
  if (is_row) a = kiln::expand_dims(std::move(a), 0);
  if (is_column) b = kiln::expand_dims(std::move(b), 1);
  return kiln::reshape(ops::multiply_matrices(std::move(a), std::move(b)), shape).handle();
}

Handle vecdot(const Operand& x1, const Operand& x2, std::int64_t axis) {
  const std::array operands = {x1, x2};
  const ops::Operands call(signatures::vecdot, operands);
  const std::int64_t from_end = call.check_vectors(axis);
  auto [a, b] = call.take<2>(call.type());
  return ops::sum_products(ops::conjugated(std::move(a)), std::move(b), from_end).handle();
}

Handle tensordot(const Operand& x1, const Operand& x2, std::int64_t count) {
  const std::array operands = {x1, x2};
  const ops::Operands call(signatures::tensordot, operands);
  if (count < 0 || count > std::min(std::ssize(call.shape(0)), std::ssize(call.shape(1)))) {
    fail<ValueError>("tensordot: cannot sum over {} axes of shapes {} and {}", count, call.shape(0),
                     call.shape(1));
  }
  Shape last;
  Shape first;
  for (std::int64_t axis = 0; axis < count; ++axis) {
    last.push_back(axis - count);
    first.push_back(axis);
  }
  return ops::contract(call, last, first);
}

Handle tensordot(const Operand& x1, const Operand& x2, const Axes& axes1, const Axes& axes2) {
  const std::array operands = {x1, x2};
  return ops::contract(ops::Operands(signatures::tensordot, operands), axes1, axes2);
}

}  // namespace kiln::detail::untyped
