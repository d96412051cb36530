// Lets the functions of arrays take the values of a function that `map` is tracing.
#pragma once

#include <span>
#include <string_view>

#include "objects.hpp"

namespace kiln::python {

/// Whether the object is a `kiln.Value`.
bool is_traced(nb::handle object);

/// Records the elementwise function of that name; nothing, unless an operand is a `kiln.Value`.
nb::object try_trace(std::string_view name, std::span<const nb::handle> operands);

/// Records `clip`, of which a bound may be `None`.
nb::object trace_clip(nb::handle x, nb::handle low, nb::handle high);

/// Records a read of an element; nothing, unless the subscript has a `kiln.Value`.
nb::object try_trace_element(const AnyArray& array, nb::handle subscript);

/// A value or a number, in a traced function.
AnyValue value_of(std::string_view operation, nb::handle object);

}  // namespace kiln::python
