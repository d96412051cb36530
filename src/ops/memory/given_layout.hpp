// Checks the shapes and strides that users give for memory of their own.
#pragma once

#include <string_view>

#include "core/layout.hpp"

namespace kiln::ops {

/// Empty strides are row-major. Throws unless elements can lie so around `first`.
Layout given_layout(std::string_view operation, const void* first, DType type, const Shape& shape,
                    const Strides& strides);

/// Throws `ValueError` unless C++ may use every element through a pointer of its type.
void check_aligned(std::string_view operation, const void* first, const Layout& layout,
                   std::string_view remedy);

}  // namespace kiln::ops
