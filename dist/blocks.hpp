// Small helpers for shapes, and for parts of plain arrays along an axis known only at run time.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "format.hpp"
#include "kiln/dist/partition.hpp"
#include "kiln/manipulation.hpp"

namespace kiln::dist {

/// From `start` up to `stop`, which is left out.
struct Range {
  std::int64_t start = 0;
  std::int64_t stop = 0;

  std::int64_t length() const { return stop - start; }
};

/// The product of the extents of some axes.
inline std::int64_t count_of(const Shape& shape, std::size_t first = 0,
                             std::size_t end = max_rank) {
  std::int64_t count = 1;
  for (std::size_t axis = first; axis < end && axis < shape.size(); ++axis) count *= shape[axis];
  return count;
}

inline Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

inline int resolve_axis(std::string_view operation, std::int64_t axis, const Shape& shape) {
  const auto rank = static_cast<std::int64_t>(shape.size());
  if (axis < -rank || axis >= rank)
    fail<IndexError>("{}: axis {} is out of range for shape {}", operation, axis, text(shape));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// Where a rank's block lies along the split axis.
inline Range range_of(const Partition& partition, int rank) {
  return {partition.boundaries()[rank], partition.boundaries()[rank + 1]};
}
inline Range range_of(const Partition& partition) {
  return range_of(partition, partition.communicator().rank());
}

inline kiln::AnyArray sliced(kiln::AnyArray x, int axis, const Slice& part) {
  if (axis == 0) return std::move(x)(part);
  return kiln::moveaxis(kiln::moveaxis(std::move(x), axis, 0)(part), 0, axis);
}
inline kiln::AnyArray sliced(kiln::AnyArray x, int axis, Range range) {
  if (range.start == 0 && range.stop == x.shape()[axis]) return x;
  return sliced(std::move(x), axis, slice(range.start, range.stop));
}

inline Communicator communicator_of(const Distribution& distribution) {
  return distribution.communicator ? *distribution.communicator : world();
}

/// The even partition that a new array gets. Its errors name the operation.
Partition even_partition(std::string_view operation, const Communicator& communicator,
                         const Shape& shape, std::optional<std::int64_t> axis);

void check_rank(std::string_view operation, const Communicator& communicator, int rank);

/// All of the shape on one rank. It has at least one axis.
Partition on_root(const Communicator& communicator, const Shape& shape, int root);

/// Throws unless two operands have one communicator.
void check_communicators(std::string_view operation, const Partition& a, const Partition& b);

/// Says that two operands are not split alike.
[[noreturn]] void refuse_partitions(std::string_view operation, const Partition& a,
                                    const Partition& b);

}  // namespace kiln::dist
