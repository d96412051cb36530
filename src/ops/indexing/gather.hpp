// The unchecked steps of indexing by arrays: from indices to offsets, and from those to elements.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/graph.hpp"
#include "ir/term.hpp"
#include "kiln/detail/operand.hpp"

namespace kiln::ops {

using detail::Handle;

/// An axis that an array of indices picks from.
struct IndexedAxis {
  /// For messages. The operation's name is a literal.
  std::string_view operation;
  std::size_t number = 0;
  std::int64_t extent = 0;
};

/// Throws `IndexError` unless the array holds integers.
void check_index_type(std::string_view operation, const Handle& indices);

/// The lazy int64 products of `stride` and the indices, once those are counted from the start. An
/// index out of range gives 0, and a fault.
Handle checked_offsets(Handle indices, const IndexedAxis& axis, std::int64_t stride);

/// Throws for a bad index behind such offsets. An empty result reads none, so it calls this.
void check_now(const Handle& offsets);

/// The array, or else a copy of it, in which every element is aligned.
Handle aligned(Handle array);

/// The elements that lie `offsets` bytes from those of `origins`, an aligned view, in its storage.
/// Both broadcast to the shape.
Handle gather(Handle origins, Handle offsets, const Shape& shape);

/// `take` and `take_along_axis`, for indices that are known to lie within the axis.
Handle take_unchecked(Handle array, Handle indices, std::size_t axis);
Handle take_along_axis_unchecked(Handle array, Handle indices, std::size_t axis);

/// The lazy int64 positions along one axis, in a shape that broadcasts to `shape`.
Handle positions_along(const Shape& shape, std::size_t axis, const graph::Place& place);

/// The narrower type in which positions up to this extent are compared sooner.
inline DType position_type_for(std::int64_t extent) {
  return extent <= INT32_MAX ? DType::int32 : DType::int64;
}

/// Whether `0 <= position < extent`.
inline ir::Term is_within(ir::Term position, ir::Term extent) {
  const DType bits = position.type() == DType::int32 ? DType::uint32 : DType::uint64;
  return position.cast(bits) < extent.cast(bits);
}

/// The operand's handle, as a row if there is no axis.
Handle take_flattened(std::string_view operation, const detail::Operand& x, bool has_axis);

}  // namespace kiln::ops
