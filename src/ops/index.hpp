// Applies integers, slices, an ellipsis and new axes to a layout or an array.
#pragma once

#include <span>

#include "core/layout.hpp"
#include "kiln/array.hpp"
#include "kiln/index.hpp"

namespace kiln::ops {

/// Throws `IndexError` if they do not fit it.
Layout indexed(const Layout& source, std::span<const detail::Index> indices);

/// The view that a slice picks along one axis.
AnyArray sliced(AnyArray x, std::int64_t axis, const Slice& range);

}  // namespace kiln::ops
