// Joins arrays into one, and makes several from one or from several.
#include "kiln/joining.hpp"

#include <algorithm>
#include <compare>
#include <utility>

#include "core/format.hpp"
#include "graph/rearrangement.hpp"
#include "graph/wide.hpp"
#include "ir/element.hpp"
#include "ir/term.hpp"
#include "kiln/manipulation.hpp"
#include "ops/checks.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops {
namespace {

using detail::Handles;
using ir::Term;

/// Every element of a lazy result asks each piece whether it lies there.
constexpr std::size_t most_lazy_pieces = 32;

struct Variant {
  DType type = DType::bool_;
  DType position_type = DType::int64;
  std::size_t pieces = 0;

  friend auto operator<=>(const Variant&, const Variant&) = default;
};

/// Takes the position, and for each piece its end and its offset.
ir::Kernel build_join(const Variant& variant) {
  ir::Builder builder;
  const auto next = [&] {
    return Term(builder, builder.add_parameter(DType::int64)).cast(variant.position_type);
  };
  const Term position = next();
  Term start = position.like(0);
  ir::Values joined;
  for (std::size_t i = 0; i < variant.pieces; ++i) {
    const Term end = next();
    const Term is_inside = is_within(position - start, end - start);
    const ir::Value offset = builder.add_parameter(DType::int64);
    const ir::Values piece =
        load_element(builder, builder.add_buffer({}), variant.type, offset, true, is_inside);
    joined = i == 0 ? piece : builder.select(is_inside, piece, joined);
    start = end;
  }
  return builder.finish(joined);
}

Handle join_lazily(Handles pieces, std::size_t axis, const Shape& shape,
                   const graph::Place& place) {
  static const schedule::FunctionFamily<Variant> functions(build_join);
  const DType type = graph::type_of(pieces.front());
  std::vector<graph::Operand> operands{{positions_along(shape, axis, place)}};
  std::int64_t start = 0;
  for (Handle& piece : pieces) {
    piece = aligned(std::move(piece));
    const Layout layout = graph::layout_of(piece);
    const std::int64_t extent = layout.shape[axis];
    operands.push_back({.constant = Constant::of(start + extent)});
    operands.push_back({.constant = Constant::of(extent == 1 ? 0 : -start * layout.strides[axis])});
    start += extent;
  }
  const Variant variant{type, position_type_for(shape[axis]), pieces.size()};
  return graph::rearrange({functions(variant), operands, pieces}, 1U << axis, type, shape, place);
}

Handle join_by_writing(Handles pieces, std::size_t axis, const Shape& shape,
                       const graph::Place& place) {
  const Layout whole = row_major_layout(graph::type_of(pieces.front()), shape);
  Handle joined = graph::allocate(whole.type, shape, place);
  Layout part = whole;
  for (Handle& piece : pieces) {
    part.shape = graph::shape_of(piece);
    graph::write(graph::view(joined, part), std::move(piece));
    part.offset += part.shape[axis] * whole.strides[axis];
  }
  return joined;
}

void check_list(std::string_view operation, const Handles& arrays) {
  for (const Handle& array : arrays) {
    check_same_device(operation, graph::device_of(checked(operation, arrays.front())),
                      graph::device_of(checked(operation, array)));
  }
}

DType common_type(std::string_view operation, const Handles& arrays) {
  check_list(operation, arrays);
  if (arrays.empty()) fail<ValueError>("{}: takes at least one array", operation);
  DType type = graph::type_of(arrays.front());
  for (const Handle& array : arrays) {
    const DType other = graph::type_of(array);
    if (other != type && (is_record(type) || is_record(other)))
      fail<TypeError>("{}: {} and {} have no type in common", operation, type, other);
    type = result_type(type, other);
  }
  check_support(operation, type, graph::device_of(arrays.front()));
  return type;
}

Handle join(std::string_view operation, Handles arrays, DType type, std::size_t axis) {
  Shape shape = graph::shape_of(arrays.front());
  std::int64_t total = 0;
  for (const Handle& array : arrays) {
    const Shape& other = graph::shape_of(array);
    if (other.size() == shape.size()) shape[axis] = other[axis];
    if (other != shape) {
      fail<ShapeError>("{}: shapes {} and {} differ in more than axis {}", operation,
                       graph::shape_of(arrays.front()), other, axis);
    }
    if (__builtin_add_overflow(total, other[axis], &total))
      fail<ShapeError>("{}: the extent of axis {} overflows", operation, axis);
  }
  shape[axis] = total;
  check_shape(operation, shape, type);
  const graph::Place place = graph::place_of(arrays.front());
  if (element_count(shape) == 0) return graph::allocate(type, shape, place);

  std::erase_if(arrays, [&](const Handle& array) { return graph::shape_of(array)[axis] == 0; });
  for (Handle& array : arrays) array = converted(std::move(array), type);
  if (arrays.size() == 1) return graph::copy(std::move(arrays.front()), type);
  const bool is_lazy = arrays.size() <= most_lazy_pieces && !graph::is_wide(type, shape);
  const auto strategy = is_lazy ? join_lazily : join_by_writing;
  return strategy(std::move(arrays), axis, shape, place);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln {

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape all;
  for (const Shape& shape : shapes) {
    check_shape("broadcast_shapes", shape, DType::bool_);
    all = broadcast_shapes("broadcast_shapes", all, shape);
  }
  return all;
}

namespace detail::untyped {

Handle concat(Handles arrays, OptionalInteger axis) {
  const DType type = ops::common_type("concat", arrays);
  for (Handle& array : arrays)
    array = ops::take_flattened("concat", std::move(array), axis.value.has_value());
  const std::size_t rank = graph::shape_of(arrays.front()).size();
  const std::size_t along = ops::resolve_axes("concat", axis.value.value_or(0), rank)[0];
  return ops::join("concat", std::move(arrays), type, along);
}

Handle stack(Handles arrays, Integer axis) {
  const DType type = ops::common_type("stack", arrays);
  const Shape shape = graph::shape_of(arrays.front());
  ops::check_rank("stack", shape.size() + 1);
  const std::size_t along = ops::resolve_axes("stack", axis.value, shape.size() + 1)[0];
  for (Handle& array : arrays) {
    if (graph::shape_of(array) != shape)
      fail<ShapeError>("stack: shapes {} and {} differ", shape, graph::shape_of(array));
    array = expand_dims(std::move(array), along);
  }
  return ops::join("stack", std::move(arrays), type, along);
}

Handles unstack(const Handle& x, Integer axis) {
  const Shape& shape = graph::shape_of(ops::checked("unstack", x));
  const std::size_t along = ops::resolve_axes("unstack", axis.value, shape.size())[0];
  std::vector<Index> indices(along + 1, slice());
  Handles views(shape[along]);
  for (std::size_t i = 0; i < views.size(); ++i) {
    indices.back() = i;
    views[i] = index(x, indices);
  }
  return views;
}

Handles broadcast_arrays(Handles arrays) {
  Shape shape;
  for (const Handle& array : arrays) {
    shape = broadcast_shapes("broadcast_arrays", shape,
                             graph::shape_of(ops::checked("broadcast_arrays", array)));
  }
  for (const Handle& array : arrays) check_shape("broadcast_arrays", shape, graph::type_of(array));
  for (Handle& array : arrays) array = broadcast_to(std::move(array), shape);
  return arrays;
}

Handles meshgrid(Handles arrays, GridIndexing indexing) {
  ops::check_list("meshgrid", arrays);
  ops::check_rank("meshgrid", arrays.size());
  const auto axis_of = [&](std::size_t i) {
    return indexing == GridIndexing::xy && arrays.size() > 1 && i < 2 ? 1 - i : i;
  };
  const Shape ones = std::vector<int>(arrays.size(), 1);
  Shape shape = ones;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Shape& given = graph::shape_of(arrays[i]);
    if (given.size() != 1) fail<ShapeError>("meshgrid: takes 1-D arrays, not shape {}", given);
    shape[axis_of(i)] = given[0];
  }
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    check_shape("meshgrid", shape, graph::type_of(arrays[i]));
    Shape line = ones;
    line[axis_of(i)] = shape[axis_of(i)];
    arrays[i] = copy(broadcast_to(reshape(std::move(arrays[i]), line), shape));
  }
  return arrays;
}

}  // namespace detail::untyped
}  // namespace kiln
