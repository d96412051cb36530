// Counts axes from the start, and refuses those that are out of range or repeated.
#include "ops/axes.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "kiln/reduction.hpp"

namespace kiln::ops {

Shape resolve_axes(std::string_view operation, const Axes& axes, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  Shape resolved;
  if (axes.is_all()) {
    for (std::int64_t axis = 0; axis < count; ++axis) resolved.push_back(axis);
  }
  for (const std::int64_t given : axes.list()) {
    if (given < -count || given >= count) {
      fail<IndexError>("{}: axis {} is out of range for an array of rank {}", operation, given,
                       rank);
    }
    const std::int64_t axis = given < 0 ? given + count : given;
    if (std::ranges::count(resolved, axis) != 0) {
      fail<ValueError>("{}: axis {} is repeated in {}", operation, axis, axes.list());
    }
    resolved.push_back(axis);
  }
  return resolved;
}

std::uint32_t axis_mask(std::string_view operation, const Axes& axes, std::size_t rank) {
  std::uint32_t mask = 0;
  for (const std::int64_t axis : resolve_axes(operation, axes, rank)) mask |= 1U << axis;
  return mask;
}

Reduced::Reduced(std::string_view operation, const Shape& whole, const Axes& axes, KeepDims keep)
    : mask(axis_mask(operation, axes, whole.size())) {
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    const bool is_reduced = has_axis(mask, axis);
    if (is_reduced) count *= whole[axis];
    if (!is_reduced || keep.value) shape.push_back(is_reduced ? 1 : whole[axis]);
  }
}

void Reduced::check_elements(std::string_view operation, const Shape& whole) const {
  if (count > 0) return;
  fail<ValueError>("{}: an array of shape {} has no elements along the reduced axes", operation,
                   whole);
}

}  // namespace kiln::ops
