// What traced code is told of an array's layout.
#pragma once

#include <cstdint>

#include "core/layout.hpp"
#include "trace/tape.hpp"

namespace kiln::trace {

/// What is compiled in, beside the type and the rank.
struct LayoutClass {
  bool is_dense = true;
  bool has_unit_stride = true;  ///< Along the last axis.
  bool is_aligned = true;
};

/// The layout counts from an address that `start_alignment` divides.
LayoutClass classify(const Layout& layout, int start_alignment);

/// Calls `take` on the numbers that are not compiled in: the size, the extents and the strides.
template <class Take>
void for_each_input(const Layout& layout, const Take& take) {
  take(element_count(layout.shape));
  for (const std::int64_t extent : layout.shape) take(extent);
  for (const std::int64_t stride : layout.strides) take(stride);
}

/// Adds those numbers to the current tape's inputs, in that order.
Geometry declare_geometry(const Layout& layout, LayoutClass known, std::uint32_t buffer);

/// The same for an array whose shape is compiled in.
Geometry fixed_geometry(DType type, const Shape& shape, std::uint32_t buffer);

}  // namespace kiln::trace
