// Checks the operands of a function of linear algebra, and takes them.
#include "ops/linalg/operands.hpp"

#include <algorithm>
#include <utility>

#include "core/format.hpp"

namespace kiln::ops {
namespace {

Handle in_order(Handle array, DType type) {
  if (is_row_major(graph::layout_of(array))) return converted(std::move(array), type);
  return graph::copy(std::move(array), type);
}

}  // namespace

Operands::Operands(const detail::Signature& function, std::span<const Operand> operands)
    : name_(function.name),
      operands_(operands),
      device_(&graph::device_of(peek(name_, operands.front()))) {
  for (const Operand& operand : operands) {
    const Handle& array = peek(name_, operand);
    const DType type = graph::type_of(array);
    if (is_record(type)) fail<TypeError>("{}: takes numbers, not {}; take a field", name_, type);
    graph::check_readable(name_, array);
    check_same_device(name_, *device_, graph::device_of(array));
    type_ = result_type(type_, type);
  }
  const detail::Typing typing = detail::resolve(function.rule, {{type_, false}});
  if (!typing.accepted) {
    fail<TypeError>("{}: takes numbers, not {}; convert with astype", name_, type_);
  }
  type_ = typing.computation;
  check_support(name_, type_, *device_);
}

void Operands::check_matrix() const { check_matrices(name_, shape()); }

void Operands::check_square() const {
  check_matrix();
  if (rows_of(shape()) == columns_of(shape())) return;
  fail<ShapeError>("{}: takes square matrices, not shape {}", name_, shape());
}

Shape Operands::check_right_sides() const {
  const Shape sides = shape(1).size() == 1 ? extended(shape(1), {1}) : shape(1);
  if (sides.empty() || rows_of(sides) != rows_of(shape(0))) {
    fail<ShapeError>(
        "{0}: matrices of shape {1} need right-hand sides of shape ({2},) or (..., {2}, k), not "
        "{3}",
        name_, shape(0), rows_of(shape(0)), shape(1));
  }
  Shape whole =
      extended(broadcast(batch_of(shape(0)), batch_of(sides)), {rows_of(sides), columns_of(sides)});
  check_result(whole);
  return whole;
}

void Operands::check_result(const Shape& shape) const {
  check_shape(name_, shape, working_type(type_));
}

Shape Operands::broadcast(const Shape& first, const Shape& second) const {
  try {
    return broadcast_shapes(name_, first, second);
  } catch (const ShapeError&) {
    fail<ShapeError>("{}: in shapes {} and {}, the batches {} and {} do not broadcast", name_,
                     shape(0), shape(1), first, second);
  }
}

std::int64_t Operands::check_vectors(std::int64_t axis) const {
  const std::int64_t rank = std::min(std::ssize(shape(0)), std::ssize(shape(1)));
  if (axis < -rank || axis >= rank) {
    fail<IndexError>("{}: axis {} is out of range for shapes {} and {}", name_, axis, shape(0),
                     shape(1));
  }
  if (axis >= 0 && shape(0).size() != shape(1).size()) {
    fail<IndexError>("{}: axis {} is ambiguous for shapes {} and {}; count from the end", name_,
                     axis, shape(0), shape(1));
  }
  const std::int64_t from_end = axis < 0 ? axis : axis - rank;
  if (shape(0).end()[from_end] != shape(1).end()[from_end]) {
    fail<ShapeError>("{}: shapes {} and {} differ along axis {}, which does not broadcast", name_,
                     shape(0), shape(1), axis);
  }
  check_result(broadcast_shapes(name_, shape(0), shape(1)));
  return from_end;
}

void Operands::take_into(std::span<AnyArray> arrays, DType type) const {
  take_in_order(operands_.first(arrays.size()), [&](std::size_t index) {
    arrays[index] = AnyArray(converted(ops::take(name_, operands_[index]), type));
  });
}

Handle Operands::finish(AnyArray result) const {
  return in_order(std::move(result).handle(), type_);
}

Handle Operands::finish_real(AnyArray result) const {
  return in_order(std::move(result).handle(), real_type(type_));
}

void check_matrices(std::string_view operation, const Shape& shape) {
  if (shape.size() >= 2) return;
  fail<ShapeError>("{}: takes a matrix or a stack of matrices, not shape {}", operation, shape);
}

}  // namespace kiln::ops
