// The unchecked steps that array functions are made of: constants, copies and conversions.
#pragma once

#include <utility>

#include "graph/graph.hpp"
#include "kiln/array.hpp"

namespace kiln::ops {

using detail::Handle;

Handle filled(const Constant& value, const Shape& shape, const graph::Place& place);

/// Like `graph::copy`, but an array that has the type already is returned as it is.
inline Handle converted(Handle array, DType type) {
  if (graph::type_of(array) == type) return array;
  return graph::copy(std::move(array), type);
}

inline AnyArray converted(AnyArray array, DType type) {
  return AnyArray(converted(std::move(array).handle(), type));
}

/// The last step of a new array that was computed at `place.unrestricted()`.
inline AnyArray finished(AnyArray array, DType type, const graph::Place& place) {
  return AnyArray(graph::with_access(converted(std::move(array).handle(), type), place.access));
}

/// float32 for 16-bit floats, so that a formula of several steps can round to them once.
constexpr DType working_type(DType type) { return is_half(type) ? DType::float32 : type; }

inline DType widest_float(const runtime::Device& device) {
  return device.target().has_float64 ? DType::float64 : DType::float32;
}

/// The parts have one shape, and are both float32 or both float64.
AnyArray make_complex(AnyArray real, AnyArray imag);

/// `|x|²`, which is real.
AnyArray squared_magnitude(AnyArray x);

}  // namespace kiln::ops
