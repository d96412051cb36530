// Shows a range of row-major positions in a layout as strided views.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/layout.hpp"

namespace kiln::ops {

/// The distance between neighbours in row-major order, if it is always the same.
std::optional<std::int64_t> linear_stride(const Layout& layout);

/// The elements from a position on, in another shape, of a layout that has a `linear_stride`.
Layout linear_part(const Layout& layout, std::int64_t first, const Shape& shape);

/// Views that together show `count` elements from a position on, in order.
std::vector<Layout> blocks_of(const Layout& layout, std::int64_t first, std::int64_t count);

}  // namespace kiln::ops
