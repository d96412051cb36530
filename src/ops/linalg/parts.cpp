// Diagonals and traces, and the outer and cross products of vectors.
#include <algorithm>
#include <array>
#include <utility>

#include "core/format.hpp"
#include "kiln/linalg.hpp"
#include "kiln/operators.hpp"
#include "kiln/rearrangement.hpp"
#include "ops/linalg/operands.hpp"

namespace kiln::ops {
namespace {

AnyArray diagonal_of(std::string_view operation, const Operand& x, std::int64_t offset) {
  const Layout source = graph::layout_of(peek(operation, x));
  check_matrices(operation, source.shape);
  const std::int64_t rows = rows_of(source.shape);
  const std::int64_t columns = columns_of(source.shape);
  const std::int64_t first_row = -std::clamp<std::int64_t>(offset, -rows, 0);
  const std::int64_t first_column = std::clamp<std::int64_t>(offset, 0, columns);
  const std::int64_t down = rows_of(source.strides);
  const std::int64_t across = columns_of(source.strides);
  Layout view{
      source.type,
      extended(batch_of(source.shape), {std::min(rows - first_row, columns - first_column)}),
      extended(batch_of(source.strides), {down + across}), source.offset};
  if (element_count(view.shape) > 0) view.offset += (first_row * down) + (first_column * across);
  return AnyArray(graph::view(take(operation, x), std::move(view)));
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::linear {

using ops::Operands;

Handle diagonal(const Operand& x, std::int64_t offset) {
  return ops::diagonal_of("diagonal", x, offset).handle();
}

Handle trace(const Operand& x, std::int64_t offset, std::optional<DType> type) {
  const Operands call({"trace", rules::accumulation}, {&x, 1});
  if (!type) return sum(ops::diagonal_of(call.name(), x, offset), -1).handle();
  if (is_record(*type)) fail<TypeError>("trace: gives numbers, not {}", *type);
  ops::check_conversion(call.name(), call.type(), *type);
  ops::check_support(call.name(), *type, call.device());
  return ops::sum_in_type(ops::converted(ops::diagonal_of(call.name(), x, offset), *type), -1)
      .handle();
}

Handle outer(const Operand& x1, const Operand& x2) {
  const std::array operands = {x1, x2};
  const Operands call({"outer", rules::any_type}, operands);
  if (call.shape(0).size() != 1 || call.shape(1).size() != 1) {
    fail<ShapeError>(
        "outer: takes two vectors, not shapes {} and {}; reshape them, or use tensordot",
        call.shape(0), call.shape(1));
  }
  call.check_result({call.shape(0)[0], call.shape(1)[0]});
  auto [a, b] = call.take<2>(call.type());
  return (expand_dims(std::move(a), 1) * std::move(b)).handle();
}

Handle cross(const Operand& x1, const Operand& x2, std::int64_t axis) {
  const std::array operands = {x1, x2};
  const Operands call({"cross", rules::numeric}, operands);
  const std::int64_t from_end = call.check_vectors(axis);
  if (call.shape().end()[from_end] != 3) {
    fail<ShapeError>("cross: takes vectors of 3 elements, and axis {} of shape {} has {}", axis,
                     call.shape(), call.shape().end()[from_end]);
  }
  auto [a, b] = call.take<2>(ops::working_type(call.type()));
  AnyArray forward = roll(a, -1, from_end) * roll(b, 1, from_end);
  AnyArray backward = roll(std::move(a), 1, from_end) * roll(std::move(b), -1, from_end);
  return call.finish(std::move(forward) - std::move(backward));
}

}  // namespace kiln::detail::linear
