// The functions behind gathers, and the public ones that are little more.
#include "ops/indexing/gather.hpp"

#include <array>
#include <bit>
#include <compare>
#include <utility>

#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/foreign.hpp"
#include "graph/wide.hpp"
#include "ir/element.hpp"
#include "ir/term.hpp"
#include "kiln/indexing.hpp"
#include "kiln/manipulation.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops {
namespace {

using ir::Term;

/// A stride that is the size of some number is worth a function of its own.
constexpr std::int64_t largest_number = 16;

struct OffsetVariant {
  DType index_type = DType::int64;
  DType position_type = DType::int64;
  std::int64_t literal_stride = 0;  ///< If it is 0, the stride is a parameter.

  friend auto operator<=>(const OffsetVariant&, const OffsetVariant&) = default;
};

ir::Kernel build_checked_offset(const OffsetVariant& variant) {
  ir::Builder builder;
  const Term given(builder, builder.add_parameter(variant.index_type));
  const Term index = given.cast(variant.position_type);
  const Term extent = Term(builder, builder.add_parameter(DType::int64)).cast(index.type());
  const Term stride(builder, builder.add_parameter(DType::int64));
  const Term position =
      is_signed_integer(variant.index_type) ? select(index < 0, index + extent, index) : index;
  const Term is_outside = ~is_within(position, extent);
  schedule::report_fault(builder, is_outside, given.cast(DType::int64));
  const Term safe = select(is_outside, 0, position).cast(DType::int64);
  return builder.finish(
      {variant.literal_stride != 0 ? safe * variant.literal_stride : safe * stride});
}

ir::Kernel build_gather(const DType& type) {
  ir::Builder builder;
  const ir::Value offset = builder.add_parameter(DType::int64);
  return builder.finish(ir::load_element(builder, builder.add_buffer({}), type, offset, true));
}

[[noreturn]] void fail_out_of_range(const IndexedAxis& axis, std::int64_t index, bool is_signed) {
  fail<IndexError>(
      "{}: {} is out of range for axis {}, of extent {}", axis.operation,
      is_signed ? fmt::to_string(index) : fmt::to_string(static_cast<std::uint64_t>(index)),
      axis.number, axis.extent);
}

/// The view at the axis's first position, with `count` axes of extent 1 in its place.
Handle origins_along(Handle array, std::size_t axis, std::size_t count) {
  const Layout source = graph::layout_of(array);
  Layout view{source.type, {}, {}, source.offset};
  for (std::size_t from = 0; from < source.shape.size(); ++from) {
    for (std::size_t i = 0; i < (from == axis ? count : 1); ++i) {
      view.shape.push_back(from == axis ? 1 : source.shape[from]);
      view.strides.push_back(from == axis ? 0 : source.strides[from]);
    }
  }
  return graph::view(std::move(array), std::move(view));
}

Handle with_trailing_ones(Handle array, std::size_t count) {
  Layout view = graph::layout_of(array);
  for (; count > 0; --count) {
    view.shape.push_back(1);
    view.strides.push_back(0);
  }
  return graph::view(std::move(array), std::move(view));
}

Shape taken_shape(std::string_view operation, const Handle& array, const Shape& indices,
                  std::size_t axis) {
  const Shape& source = graph::shape_of(array);
  check_rank(operation, source.size() + indices.size() - 1);
  Shape shape;
  for (std::size_t from = 0; from < source.size(); ++from) {
    for (const std::int64_t extent : from == axis ? indices : Shape{source[from]})
      shape.push_back(extent);
  }
  check_shape(operation, shape, graph::type_of(array));
  return shape;
}

Shape picked_shape(std::string_view operation, const Handle& array, const Shape& indices,
                   std::size_t axis) {
  Shape rows = graph::shape_of(array);
  if (rows.size() != indices.size()) {
    fail<ShapeError>("{}: the array has shape {}, so its indices need {} axes, but have shape {}",
                     operation, rows, rows.size(), indices);
  }
  rows[axis] = 1;
  Shape shape = broadcast_shapes(operation, rows, indices);
  check_shape(operation, shape, graph::type_of(array));
  return shape;
}

/// As `checked_offsets`, for indices that are known to lie within the axis.
Handle trusted_offsets(Handle indices, std::int64_t stride) {
  const Shape shape = graph::shape_of(indices);
  const graph::Place place = graph::place_of(indices);
  std::array<graph::Operand, 2> operands{
      {{converted(std::move(indices), DType::int64)}, {.constant = Constant::of(stride)}}};
  return graph::elementwise(ir::Op::multiply, DType::int64, shape, place, operands);
}

/// With an operation's name, it checks the indices.
Handle gather_along(std::string_view operation, Handle array, Handle indices, std::size_t axis,
                    const Shape& shape) {
  if (element_count(shape) == 0) {
    if (!operation.empty())
      check_now(
          checked_offsets(std::move(indices), {operation, axis, graph::shape_of(array)[axis]}, 0));
    return graph::allocate(graph::type_of(array), shape, graph::place_of(array));
  }
  array = aligned(std::move(array));
  const Layout source = graph::layout_of(array);
  Handle offsets = operation.empty()
                       ? trusted_offsets(std::move(indices), source.strides[axis])
                       : checked_offsets(std::move(indices), {operation, axis, source.shape[axis]},
                                         source.strides[axis]);
  return gather(origins_along(std::move(array), axis, shape.size() + 1 - source.shape.size()),
                std::move(offsets), shape);
}

Handle take_slices(std::string_view operation, Handle array, Handle indices, std::size_t axis) {
  const Shape shape = taken_shape("take", array, graph::shape_of(indices), axis);
  indices = with_trailing_ones(std::move(indices), graph::shape_of(array).size() - axis - 1);
  return gather_along(operation, std::move(array), std::move(indices), axis, shape);
}

void check_indices(std::string_view operation, const Handle& array, const Handle& indices) {
  check_index_type(operation, indices);
  check_same_device(operation, graph::device_of(array), graph::device_of(indices));
}

}  // namespace

void check_index_type(std::string_view operation, const Handle& indices) {
  if (is_integer(graph::type_of(indices))) return;
  fail<IndexError>("{}: indices are integers, not {}; convert them with astype", operation,
                   graph::type_of(indices));
}

Handle checked_offsets(Handle indices, const IndexedAxis& axis, std::int64_t stride) {
  static const schedule::FunctionFamily<OffsetVariant> functions(build_checked_offset);
  const DType type = graph::type_of(indices);
  const Shape shape = graph::shape_of(indices);
  if (axis.extent == 0 && element_count(shape) > 0)
    fail<IndexError>("{}: axis {} is empty, so every index is out of range", axis.operation,
                     axis.number);
  const graph::Place place = graph::place_of(indices);
  std::array<graph::Operand, 3> operands{{{std::move(indices)},
                                          {.constant = Constant::of(axis.extent)},
                                          {.constant = Constant::of(stride)}}};
  const auto raise = [axis, type](std::int64_t index) {
    fail_out_of_range(axis, index, is_signed_integer(type));
  };
  const bool is_literal = stride <= largest_number && stride > 0 &&
                          std::has_single_bit(static_cast<std::uint64_t>(stride));
  const OffsetVariant variant{type,
                              itemsize(type) <= 4 ? position_type_for(axis.extent) : DType::int64,
                              is_literal ? stride : 0};
  return graph::call({functions(variant), operands, {}, raise}, DType::int64, shape, place);
}

void check_now(const Handle& offsets) {
  if (element_count(graph::shape_of(offsets)) > 0) graph::synchronize(offsets);
}

Handle aligned(Handle array) {
  const Layout layout = graph::layout_of(array);
  const int alignment = alignment_of(layout.type);
  bool is_aligned = layout.offset % alignment == 0 && graph::start_alignment(array) >= alignment;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
    is_aligned = is_aligned && layout.strides[axis] % alignment == 0;
  return is_aligned ? std::move(array) : graph::copy(std::move(array), layout.type);
}

Handle gather(Handle origins, Handle offsets, const Shape& shape) {
  static const schedule::FunctionFamily<DType> functions(build_gather);
  const DType type = graph::type_of(origins);
  if (graph::is_wide(type, shape)) {
    Handle words = graph::as_words(std::move(origins));
    Shape longer = shape;
    longer.push_back(graph::shape_of(words).back());
    return graph::view(gather(std::move(words), with_trailing_ones(std::move(offsets), 1), longer),
                       row_major_layout(type, shape));
  }
  const graph::Place place = graph::place_of(origins);
  graph::Operand offset{std::move(offsets)};
  return graph::call({functions(type), {&offset, 1}, {&origins, 1}}, type, shape, place);
}

Handle take_unchecked(Handle array, Handle indices, std::size_t axis) {
  return take_slices({}, std::move(array), std::move(indices), axis);
}

Handle take_along_axis_unchecked(Handle array, Handle indices, std::size_t axis) {
  const Shape shape = picked_shape("take_along_axis", array, graph::shape_of(indices), axis);
  return gather_along({}, std::move(array), std::move(indices), axis, shape);
}

Handle positions_along(const Shape& shape, std::size_t axis, const graph::Place& place) {
  return with_trailing_ones(graph::iota(shape[axis], *place.device), shape.size() - axis - 1);
}

Handle take_flattened(std::string_view operation, const Operand& x, bool has_axis) {
  if (has_axis) return take(operation, x);
  return detail::untyped::reshape(x, {element_count(graph::shape_of(peek(operation, x)))});
}

}  // namespace kiln::ops

namespace kiln::detail::untyped {

// The operands stay with the caller, since an empty axis is found out only while gathering.

Handle take_at(const Operand& x, const Operand& indices, OptionalInteger axis) {
  const Handle& array = ops::peek("take", x);
  const Handle& positions = ops::peek("take", indices);
  ops::check_indices("take", array, positions);
  const std::size_t rank = axis.value ? graph::shape_of(array).size() : 1;
  const std::size_t along = ops::resolve_axes("take", axis.value.value_or(0), rank)[0];
  Handle result = ops::take_slices(
      "take", ops::take_flattened("take", array, axis.value.has_value()), positions, along);
  ops::release(x);
  ops::release(indices);
  return result;
}

Handle take_along_axis(const Operand& x, const Operand& indices, Integer axis) {
  constexpr std::string_view name = "take_along_axis";
  const Handle& array = ops::peek(name, x);
  const Handle& positions = ops::peek(name, indices);
  ops::check_indices(name, array, positions);
  const std::size_t along = ops::resolve_axes(name, axis.value, graph::shape_of(array).size())[0];
  const Shape shape = ops::picked_shape(name, array, graph::shape_of(positions), along);
  Handle result = ops::gather_along(name, array, positions, along, shape);
  ops::release(x);
  ops::release(indices);
  return result;
}

}  // namespace kiln::detail::untyped
