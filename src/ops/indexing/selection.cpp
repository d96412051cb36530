// Resolves subscripts into a view and arrays of indices, and reads or writes through those.
#include "ops/indexing/selection.hpp"

#include <algorithm>
#include <utility>

#include "core/format.hpp"
#include "graph/wide.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/write.hpp"

namespace kiln::ops {
namespace {

using detail::Index;
using detail::Subscript;

/// A mask that picks more than one element in this many is served by a pass over them all.
constexpr std::int64_t sparseness = 32;

bool is_mask(const Subscript& subscript) {
  return subscript.array && is_bool(graph::type_of(*subscript.array));
}

bool has_form(const Subscript& subscript, Index::Form form) {
  return subscript.index && subscript.index->form == form;
}

/// Of the indexed array. An ellipsis counts as none.
std::size_t axes_taken(const Subscript& subscript) {
  if (is_mask(subscript)) return graph::shape_of(*subscript.array).size();
  const bool takes_none =
      has_form(subscript, Index::Form::ellipsis) || has_form(subscript, Index::Form::new_axis);
  return takes_none ? 0 : 1;
}

/// Beside an array, an integer is an array of rank 0.
bool picks(const Subscript& subscript) {
  return subscript.array || has_form(subscript, Index::Form::integer);
}

bool are_adjacent(std::span<const Subscript> subscripts) {
  const auto first = std::ranges::find_if(subscripts, picks);
  const auto gap = std::find_if_not(first, subscripts.end(), picks);
  return std::none_of(gap, subscripts.end(), picks);
}

}  // namespace

Selection::Selection(std::string_view operation, const Handle& array,
                     std::span<const Subscript> subscripts)
    : operation_(operation) {
  const std::size_t rank = graph::shape_of(checked(operation, array)).size();
  std::size_t taken = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.array) {
      const Handle& indices = checked(operation, *subscript.array);
      if (!is_mask(subscript)) check_index_type(operation, indices);
      check_same_device(operation, graph::device_of(array), graph::device_of(indices));
    }
    taken += axes_taken(subscript);
  }

  std::vector<Index> plain;
  std::size_t source_axis = 0;
  std::size_t view_axis = 0;
  for (const Subscript& subscript : subscripts) {
    const std::size_t count = has_form(subscript, Index::Form::ellipsis)
                                  ? rank - std::min(rank, taken)
                                  : axes_taken(subscript);
    if (subscript.array) {
      parts_.push_back({*subscript.array, view_axis, count, source_axis});
      plain.insert(plain.end(), count, slice());
    } else if (subscript.index) {
      plain.push_back(*subscript.index);
    }
    source_axis += count;
    if (!has_form(subscript, Index::Form::integer))
      view_axis += has_form(subscript, Index::Form::new_axis) ? 1 : count;
  }
  view_ = detail::untyped::index(array, plain);

  for (Part& part : parts_) {
    if (is_bool(graph::type_of(part.indices))) {
      check_mask(part);
      part.mask.emplace(part.indices);
    }
    index_shape_ = broadcast_shapes(operation, index_shape_, part.shape());
  }
  if (!parts_.empty() && are_adjacent(subscripts)) index_place_ = parts_.front().first_axis;

  std::vector<std::int64_t> extents;
  for (std::size_t axis = 0; axis < graph::shape_of(view_).size(); ++axis) {
    if (!is_indexed(axis)) extents.push_back(graph::shape_of(view_)[axis]);
  }
  extents.insert(extents.begin() + static_cast<std::ptrdiff_t>(index_place_), index_shape_.begin(),
                 index_shape_.end());
  check_rank(operation, extents.size());
  shape_ = extents;
  check_shape(operation, shape_, graph::type_of(view_));
}

void Selection::check_mask(const Part& part) const {
  const Shape covered =
      std::span(graph::shape_of(view_).begin() + part.first_axis, part.axis_count);
  // The array API standard lets an extent of 0 stand for any.
  const auto fits = [](std::int64_t mask, std::int64_t axis) { return mask == axis || mask == 0; };
  if (std::ranges::equal(graph::shape_of(part.indices), covered, fits)) return;
  fail<IndexError>("{}: the mask has shape {}, but the axes from {} on have shape {}", operation_,
                   graph::shape_of(part.indices), part.source_axis, covered);
}

bool Selection::is_indexed(std::size_t axis) const {
  return std::ranges::any_of(parts_, [&](const Part& part) {
    return axis >= part.first_axis && axis < part.first_axis + part.axis_count;
  });
}

Handle Selection::offsets(const Strides& strides) const {
  AnyArray total;
  for (const Part& part : parts_) {
    AnyArray term(part.mask ? mask_offsets(part, strides)
                            : checked_offsets(part.indices,
                                              {operation_, part.source_axis,
                                               graph::shape_of(view_)[part.first_axis]},
                                              strides[part.first_axis]));
    total = total.handle() ? std::move(total) + std::move(term) : std::move(term);
  }
  return std::move(total).handle();
}

// A position counts in row-major order. Where an axis does not continue the next one, each of its
// steps adds the difference.
Handle Selection::mask_offsets(const Part& part, const Strides& strides) const {
  const AnyArray positions(part.mask.value().positions());
  if (part.axis_count == 0) return positions.handle();
  const Shape& shape = graph::shape_of(view_);
  std::size_t axis = part.first_axis + part.axis_count - 1;
  AnyArray total = positions * strides[axis];
  for (std::int64_t inner = shape[axis]; axis > part.first_axis; inner *= shape[--axis]) {
    const std::int64_t jump = strides[axis - 1] - strides[axis] * shape[axis];
    if (jump != 0) total = std::move(total) + floor_divide(positions, inner) * jump;
  }
  return std::move(total).handle();
}

Handle Selection::read() const {
  if (parts_.empty()) return view_;
  if (element_count(shape_) == 0) {
    if (element_count(index_shape_) > 0) check_now(offsets(graph::layout_of(view_).strides));
    return graph::allocate(graph::type_of(view_), shape_, graph::place_of(view_));
  }
  if (is_one_mask() && parts_[0].axis_count == graph::shape_of(view_).size())
    return parts_[0].mask.value().select(view_);

  Handle source = aligned(view_);
  const Layout layout = graph::layout_of(source);
  Layout origins{layout.type, shape_, shape_, layout.offset};
  Shape spread = shape_;
  std::size_t from = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (axis >= index_place_ && axis < index_place_ + index_shape_.size()) {
      origins.strides[axis] = 0;
      continue;
    }
    while (is_indexed(from)) ++from;
    origins.strides[axis] = layout.strides[from++];
    spread[axis] = 1;
  }
  Handle distances = detail::untyped::reshape(offsets(layout.strides), spread);
  return gather(graph::view(std::move(source), std::move(origins)), std::move(distances), shape_);
}

void Selection::write(algorithms::Scatter how, const detail::Operand& source) const {
  check_writable(operation_, view_);
  AnyArray values(
      values_to_write(operation_, source, view_, source.array() != nullptr ? shape_ : Shape{}));
  while (std::cmp_less(values.ndim(), shape_.size())) values = expand_dims(std::move(values));
  const bool is_much = element_count(shape_) > element_count(graph::shape_of(view_)) / sparseness;
  if (how == algorithms::Scatter::assign && is_one_mask() && is_much &&
      values.shape()[index_place_] == 1 &&
      !graph::is_wide(values.dtype(), graph::shape_of(view_))) {
    write_masked(values);
    return;
  }

  // The kernel takes the indexed axes first, on both sides.
  const Shape& shape = graph::shape_of(view_);
  Shape order;
  Strides slot_strides = shape;
  std::int64_t slots = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (is_indexed(axis)) slot_strides[axis] = std::exchange(slots, slots * shape[axis]);
  }
  for (const bool indexed : {true, false}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (is_indexed(axis) == indexed) order.push_back(static_cast<std::int64_t>(axis));
    }
  }
  const std::int64_t rows = element_count(index_shape_);
  if (rows == 0) return;
  Handle places = detail::untyped::reshape(offsets(slot_strides), {rows});

  Shape index_axes;
  Shape front;
  for (std::size_t i = 0; i < index_shape_.size(); ++i) {
    index_axes.push_back(static_cast<std::int64_t>(index_place_ + i));
    front.push_back(static_cast<std::int64_t>(i));
  }
  values = moveaxis(broadcast_to(std::move(values), shape_), index_axes, front);
  Handle target = detail::untyped::permute_dims(view_, order);
  if (graph::is_wide(values.dtype(), shape) && graph::is_wide(values.dtype(), shape_)) {
    target = graph::as_words(std::move(target));
    values = AnyArray(graph::as_words(std::move(values).handle()));
  }
  values = reshape(values, {rows, values.size() / rows});
  algorithms::scatter(how, target, places, values.handle(), /*is_unique=*/is_one_mask());
}

void Selection::write_masked(const AnyArray& values) const {
  const Part& part = parts_.front();
  const AnyArray view{Handle(view_)};
  Shape mask_shape;
  Shape value_shape;
  std::size_t from = 0;
  for (std::size_t axis = 0; axis < view.shape().size(); ++axis) {
    mask_shape.push_back(is_indexed(axis) ? view.shape()[axis] : 1);
    if (!is_indexed(axis) && from == index_place_) ++from;
    value_shape.push_back(is_indexed(axis) ? 1 : values.shape()[from++]);
  }
  const AnyArray mask =
      broadcast_to(reshape(AnyArray(Handle(part.indices)), mask_shape), view.shape());
  const AnyArray spread = values.size() == 1
                              ? reshape(values, {1})
                              : broadcast_to(reshape(values, value_shape), view.shape());
  algorithms::scatter_masked(view_, mask.handle(), spread.handle());
}

}  // namespace kiln::ops
