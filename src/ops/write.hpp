// The checks and conversions that every assignment makes.
#pragma once

#include <string_view>

#include "graph/graph.hpp"
#include "kiln/detail/operand.hpp"

namespace kiln::ops {

void check_writable(std::string_view operation, const detail::Handle& destination);

/// Takes the source as an array of the destination's type and device that broadcasts to `shape`.
detail::Handle values_to_write(std::string_view operation, const detail::Operand& source,
                               const detail::Handle& destination, const Shape& shape);

}  // namespace kiln::ops
