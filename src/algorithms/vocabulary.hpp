// What the algorithms' kernels are written with, and the dense arrays that they work on.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"
#include "trace/kernel.hpp"

namespace kiln::algorithms {

using detail::Handle;
using trace::for_;
using trace::if_;
using trace::in;
using trace::launch;
using trace::local_array;
using trace::out;
using trace::Value;
using trace::Variable;
using trace::View;
using trace::while_;
using trace::Work;

inline std::int64_t size_of(const Handle& array) { return element_count(graph::shape_of(array)); }

inline const codegen::Target& target_of(const Handle& array) {
  return graph::device_of(array).target();
}

/// The elements in row-major order, in a shape of the same size. It copies if they are not dense.
Handle dense(Handle array, const Shape& shape);

/// A view of real numbers as the unsigned integers with their bits, so that types of one size share
/// their kernels. Other types stay as they are.
Handle bits_of(Handle array);

/// An uninitialised array that no caller will see, beside the model. A kernel takes an empty one
/// for an array that it can do without.
inline Handle scratch(DType type, const Shape& shape, const Handle& model) {
  return graph::allocate(type, shape, graph::device_of(model));
}

/// How many bits an unsigned value needs, as int64.
inline Value bit_width(Value value) {
  return 64 - trace::apply(ir::Op::leading_zeros, value.cast(DType::uint64)).cast(DType::int64);
}

}  // namespace kiln::algorithms
