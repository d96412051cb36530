// Applies integers, slices, an ellipsis and new axes to a layout.
#pragma once

#include <span>

#include "core/layout.hpp"
#include "kiln/index.hpp"

namespace kiln::ops {

/// Throws `IndexError` if they do not fit it.
Layout indexed(const Layout& source, std::span<const detail::Index> indices);

}  // namespace kiln::ops
