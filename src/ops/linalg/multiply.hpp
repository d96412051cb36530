// The unchecked matrix product, and the ways of computing it.
//
// The operands have one type and one device, at least two axes, and shapes that fit.
#pragma once

#include <optional>

#include "kiln/array.hpp"

namespace kiln::ops {

/// Chooses among a lazy sum of products, the device's library and kiln's own kernel.
AnyArray multiply_matrices(AnyArray left, AnyArray right);

// These two take the shape of the result, which has elements, as the operands do.

/// Nothing if the device has no library that takes the product, or that would gain by it.
std::optional<AnyArray> multiply_with_library(const AnyArray& left, const AnyArray& right,
                                              const Shape& shape);

/// Of any type but a 16-bit float.
AnyArray multiply_in_tiles(const AnyArray& left, const AnyArray& right, const Shape& shape);

}  // namespace kiln::ops
