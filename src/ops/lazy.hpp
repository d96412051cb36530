// The unchecked steps that array functions are made of: constants, copies and conversions.
#pragma once

#include <utility>

#include "graph/graph.hpp"
#include "kiln/array.hpp"

namespace kiln::ops {

using detail::Handle;

Handle filled(const Constant& value, const Shape& shape, runtime::Device& device);

/// Like `graph::copy`, but an array that has the type already is returned as it is.
inline Handle converted(Handle array, DType type) {
  if (graph::type_of(array) == type) return array;
  return graph::copy(std::move(array), type);
}

inline AnyArray converted(AnyArray array, DType type) {
  return AnyArray(converted(std::move(array).handle(), type));
}

/// float32 for 16-bit floats, so that a formula of several steps can round to them once.
constexpr DType working_type(DType type) { return is_half(type) ? DType::float32 : type; }

/// The parts have one shape, and are both float32 or both float64.
AnyArray make_complex(AnyArray real, AnyArray imag);

}  // namespace kiln::ops
