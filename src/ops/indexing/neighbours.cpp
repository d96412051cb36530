// The functions that treat an element by where it lies: differences and triangles.
#include <algorithm>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/joining.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/rearrangement.hpp"
#include "ops/checks.hpp"
#include "ops/index.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

void check_joinable(const Handle& piece, const Handle& array, std::size_t axis) {
  check_same_device("diff", graph::device_of(array), graph::device_of(piece));
  if (graph::type_of(piece) != graph::type_of(array)) {
    fail<TypeError>("diff: {} cannot be joined to {}; convert it with astype",
                    graph::type_of(piece), graph::type_of(array));
  }
  const Shape& given = graph::shape_of(piece);
  Shape wanted = graph::shape_of(array);
  wanted[axis] = given.size() == wanted.size() ? given[axis] : 1;
  if (given == wanted) return;
  fail<ShapeError>("diff: shape {} cannot be joined to shape {} along axis {}; give it shape {}",
                   given, graph::shape_of(array), axis, wanted);
}

Handle triangle(std::string_view operation, const Operand& x, std::int64_t diagonal, bool lower) {
  const Handle& array = peek(operation, x);
  check_number(operation, graph::type_of(array));
  const Shape shape = graph::shape_of(array);
  if (shape.size() < 2) fail<ShapeError>("{}: shape {} has fewer than two axes", operation, shape);
  // In the full shape, so that no step is worth storing.
  const auto positions = [&](std::size_t axis) {
    return broadcast_to(AnyArray(positions_along(shape, axis, graph::place_of(array))), shape);
  };
  const std::size_t last = shape.size() - 1;
  AnyArray border = positions(last - 1) + std::clamp(diagonal, -shape[last - 1], shape[last]);
  AnyArray is_kept =
      lower ? positions(last) <= std::move(border) : positions(last) >= std::move(border);
  return detail::untyped::where(std::move(is_kept), x, false);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle diff(const Operand& x, Integer axis, Integer order, const DiffOptions& options) {
  const Handle& array = ops::peek("diff", x);
  const DType type = graph::type_of(array);
  ops::check_number("diff", type);
  const std::size_t along = ops::resolve_axes("diff", axis.value, graph::shape_of(array).size())[0];
  if (order.value < 0) fail<ValueError>("diff: the order {} is negative", order.value);

  Handles pieces{array};
  if (options.prepend) pieces.insert(pieces.begin(), options.prepend->handle());
  if (options.append) pieces.push_back(options.append->handle());
  for (const Handle& piece : pieces) ops::check_joinable(ops::checked("diff", piece), array, along);
  AnyArray result(pieces.size() > 1 ? concat(std::move(pieces), along) : std::move(pieces[0]));
  ops::release(x);
  const std::int64_t steps = std::min(order.value, result.shape()[along]);
  if (steps == 0) return copy(std::move(result));
  for (std::int64_t step = 0; step < steps; ++step) {
    AnyArray later = ops::sliced(result, along, slice(1, {}));
    AnyArray earlier = ops::sliced(std::exchange(result, {}), along, slice(-1));
    result = is_bool(type) ? std::move(later) != std::move(earlier)
                           : std::move(later) - std::move(earlier);
  }
  return std::move(result).handle();
}

Handle tril(const Operand& x, Integer diagonal) {
  return ops::triangle("tril", x, diagonal.value, /*lower=*/true);
}

Handle triu(const Operand& x, Integer diagonal) {
  return ops::triangle("triu", x, diagonal.value, /*lower=*/false);
}

}  // namespace kiln::detail::untyped
