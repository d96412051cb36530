// Checks a lone axis.
#include "ops/sorting/axis.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "kiln/manipulation.hpp"

namespace kiln::ops {

std::size_t resolve_axis(std::string_view operation, const Shape& shape,
                         detail::OptionalInteger axis) {
  if (!axis.value && shape.size() > 1) {
    fail<ValueError>("{}: an array of shape {} needs an axis; give one, or reshape it to (-1,)",
                     operation, shape);
  }
  return resolve_axes(operation, axis.value.value_or(0), std::max<std::size_t>(shape.size(), 1))[0];
}

Handle take_with_axis(std::string_view operation, const Operand& x) {
  if (graph::shape_of(peek(operation, x)).empty()) return detail::untyped::reshape(x, {1});
  return take(operation, x);
}

}  // namespace kiln::ops
