// Reshapes, makes and sums stacks of matrices.
#include "ops/linalg/matrices.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "kiln/creation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/reduction.hpp"

namespace kiln::ops {
namespace {

Placement placement_beside(const AnyArray& model) {
  return {.device = model.device(), .memory = graph::place_of(model.handle()).memory};
}

}  // namespace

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
  const bool yields = graph::prevailing(mine, graph::place_of(second.handle()).memory) != mine;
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
