// Makes an array of any Python object that holds numbers.
#pragma once

#include <optional>

#include "arguments.hpp"

namespace kiln::python {

struct ArrayRequest {
  std::optional<DType> type = std::nullopt;
  DeviceArgument device = {};
  /// `true` always copies; `false` never does, and throws `ValueError` where it would have to.
  std::optional<bool> copy = std::nullopt;
};

/// A lazy copy of `source`, which is computed now if outside code could write that meanwhile. Call
/// it without the GIL.
AnyArray detached(AnyArray copy, const AnyArray& source);

/// Whether `asarray` knows this kind of object.
bool is_array_like(nb::handle object);

/// A `kiln.Array`, which is the object itself if that will do.
nb::object asarray(nb::handle object, const ArrayRequest& request = {});

}  // namespace kiln::python
