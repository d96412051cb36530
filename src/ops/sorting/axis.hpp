// The one axis along which a scan or a sort runs.
#pragma once

#include <cstddef>
#include <string_view>

#include "kiln/index.hpp"
#include "ops/checks.hpp"

namespace kiln::ops {

/// Rank 0 counts as one axis here, and only an array with more must be given one.
std::size_t resolve_axis(std::string_view operation, const Shape& shape,
                         detail::OptionalInteger axis);

/// Takes the operand, as one element if its rank is 0.
Handle take_with_axis(std::string_view operation, const Operand& x);

}  // namespace kiln::ops
