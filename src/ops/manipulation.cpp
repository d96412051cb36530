// The views that reorder, add, remove, repeat or reverse axes, and conversion.
#include "kiln/manipulation.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/format.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops {
namespace {

/// In a list of a layout's axes, a new one of extent 1.
constexpr std::int64_t new_axis = -1;

std::size_t rank_of(std::string_view operation, const Operand& x) {
  return graph::shape_of(peek(operation, x)).size();
}

/// The view that has the listed axes of `x`. Those left out have extent 1.
Handle with_axes(std::string_view operation, const Operand& x, const Shape& axes) {
  const Layout source = graph::layout_of(peek(operation, x));
  Layout view{source.type, {}, {}, source.offset};
  for (const std::int64_t axis : axes) {
    view.shape.push_back(axis == new_axis ? 1 : source.shape[axis]);
    view.strides.push_back(axis == new_axis ? 0 : source.strides[axis]);
  }
  return graph::view(take(operation, x), std::move(view));
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

using ops::has_axis;
using ops::rank_of;
using ops::resolve_axes;
using ops::with_axes;

Handle permute_dims(const Operand& x, const Axes& axes) {
  const std::size_t rank = rank_of("permute_dims", x);
  const Shape order = resolve_axes("permute_dims", axes, rank);
  if (order.size() != rank) {
    fail<ValueError>("permute_dims: {} does not list every axis of an array of rank {}",
                     axes.list(), rank);
  }
  return with_axes("permute_dims", x, order);
}

Handle transpose(const Operand& x) {
  Shape order = resolve_axes("transpose", all_axes, rank_of("transpose", x));
  std::ranges::reverse(order);
  return with_axes("transpose", x, order);
}

Handle matrix_transpose(const Operand& x) {
  const std::size_t rank = rank_of("matrix_transpose", x);
  if (rank < 2) {
    fail<ShapeError>("matrix_transpose: shape {} has fewer than two axes",
                     graph::shape_of(*x.array()));
  }
  Shape order = resolve_axes("matrix_transpose", all_axes, rank);
  std::swap(order[rank - 2], order[rank - 1]);
  return with_axes("matrix_transpose", x, order);
}

Handle moveaxis(const Operand& x, const Axes& source, const Axes& destination) {
  const std::size_t rank = rank_of("moveaxis", x);
  const Shape from = resolve_axes("moveaxis", source, rank);
  const Shape to = resolve_axes("moveaxis", destination, rank);
  if (from.size() != to.size()) {
    fail<ValueError>("moveaxis: the axes {} and their destinations {} differ in number", from, to);
  }
  Shape order;
  std::int64_t unmoved = 0;
  for (std::int64_t position = 0; order.size() < rank; ++position) {
    while (std::ranges::count(from, unmoved) != 0) ++unmoved;
    const auto* const moved = std::ranges::find(to, position);
    order.push_back(moved != to.end() ? from[moved - to.begin()] : unmoved++);
  }
  return with_axes("moveaxis", x, order);
}

Handle expand_dims(const Operand& x, const Axes& axes) {
  if (axes.is_all()) fail<ValueError>("expand_dims: takes positions, not all_axes");
  const std::size_t rank = rank_of("expand_dims", x) + axes.list().size();
  ops::check_rank("expand_dims", rank);
  const std::uint32_t inserted = ops::axis_mask("expand_dims", axes, rank);
  Shape order;
  std::int64_t next = 0;
  while (order.size() < rank)
    order.push_back(has_axis(inserted, order.size()) ? ops::new_axis : next++);
  return with_axes("expand_dims", x, order);
}

Handle squeeze(const Operand& x, const Axes& axes) {
  const Shape& shape = graph::shape_of(ops::peek("squeeze", x));
  const std::uint32_t named = ops::axis_mask("squeeze", axes, shape.size());
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(named, axis) && shape[axis] == 1) continue;
    if (has_axis(named, axis) && !axes.is_all()) {
      fail<ShapeError>("squeeze: axis {} of shape {} does not have extent 1", axis, shape);
    }
    kept.push_back(static_cast<std::int64_t>(axis));
  }
  return with_axes("squeeze", x, kept);
}

Handle flip(const Operand& x, const Axes& axes) {
  Layout view = graph::layout_of(ops::peek("flip", x));
  const bool has_elements = element_count(view.shape) > 0;
  for (const std::int64_t axis : resolve_axes("flip", axes, view.shape.size())) {
    if (has_elements) view.offset += (view.shape[axis] - 1) * view.strides[axis];
    view.strides[axis] = -view.strides[axis];
  }
  return graph::view(ops::take("flip", x), std::move(view));
}

Handle broadcast_to(const Operand& x, const Shape& shape) {
  const Layout source = graph::layout_of(ops::peek("broadcast_to", x));
  check_shape("broadcast_to", shape, source.type);
  ops::check_broadcast("broadcast_to", source.shape, shape);
  const std::size_t added = shape.size() - source.shape.size();
  Layout view{source.type, shape, {}, source.offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool repeats = axis < added || source.shape[axis - added] != shape[axis];
    view.strides.push_back(repeats ? 0 : source.strides[axis - added]);
  }
  return graph::view(ops::take("broadcast_to", x), std::move(view), /*read_only=*/true);
}

Handle astype(const Operand& x, DType type) {
  const Handle& array = ops::peek("astype", x);
  ops::check_conversion("astype", graph::type_of(array), type);
  ops::check_support("astype", type, graph::device_of(array));
  check_shape("astype", graph::shape_of(array), type);
  return graph::copy(ops::take("astype", x), type);
}

}  // namespace kiln::detail::untyped
