// The checks and small steps that the functions of linear algebra share.
#include "ops/linalg/operands.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/format.hpp"
#include "kiln/creation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/reduction.hpp"

namespace kiln::ops {
namespace {

Placement placement_beside(const AnyArray& model) {
  return {.device = model.device(), .memory = graph::place_of(model.handle()).memory};
}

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
  // Temporaries go last, since `f(std::move(x), x)` needs `x` twice.
  for (const bool temporaries : {false, true}) {
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      if ((operands_[index].temporary() != nullptr) != temporaries) continue;
      arrays[index] = AnyArray(converted(ops::take(name_, operands_[index]), type));
    }
  }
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

Shape batch_of(const Shape& shape) {
  return std::span(shape.begin(), std::max<std::size_t>(shape.size(), 2) - 2);
}

Shape extended(Shape shape, std::initializer_list<std::int64_t> extents) {
  for (const std::int64_t extent : extents) shape.push_back(extent);
  return shape;
}

AnyArray as_matrices(AnyArray x, const Shape& batch, const Shape& rows, const Shape& columns) {
  Shape order = batch;
  Shape shape;
  for (const std::int64_t axis : batch) shape.push_back(x.shape()[axis]);
  for (const Shape* group : {&rows, &columns}) {
    std::int64_t extent = 1;
    for (const std::int64_t axis : *group) {
      order.push_back(axis);
      extent *= x.shape()[axis];
    }
    shape.push_back(extent);
  }
  return reshape(permute_dims(std::move(x), order), shape);
}

const AnyArray& prevailing(const AnyArray& first, const AnyArray& second) {
  const std::optional<Memory> mine = graph::place_of(first.handle()).memory;
  const std::optional<Memory> other = graph::place_of(second.handle()).memory;
  const bool yields = other && (!mine || mine == Memory::host || other == Memory::unified);
  return yields ? second : first;  // NOLINT(bugprone-return-const-ref-from-parameter): as std::max.
}

AnyArray zeros_beside(const AnyArray& model, const Shape& shape, DType type) {
  return zeros(shape, type, placement_beside(model));
}

AnyArray empty_beside(const AnyArray& model, const Shape& shape, DType type) {
  return AnyArray(graph::allocate(type, shape, graph::place_of(model.handle())));
}

AnyArray identities_beside(const AnyArray& model, const Shape& batch, std::int64_t order) {
  AnyArray identity = eye(order, order, 0, model.dtype(), placement_beside(model));
  if (batch.empty()) return identity;
  return broadcast_to(std::move(identity), extended(batch, {order, order})).copy();
}

AnyArray sum_in_type(AnyArray x, const Axes& axes) {
  const DType type = x.dtype();
  return is_bool(type) ? any(std::move(x), axes) : converted(sum(std::move(x), axes), type);
}

AnyArray sum_products(AnyArray x, AnyArray y, const Axes& axes) {
  const DType type = x.dtype();
  const DType wide = working_type(type);
  AnyArray products = converted(std::move(x), wide) * converted(std::move(y), wide);
  return converted(sum_in_type(std::move(products), axes), type);
}

AnyArray conjugated(AnyArray x) {
  if (!is_complex(x.dtype())) return x;
  return conj(std::move(x));
}

}  // namespace kiln::ops
