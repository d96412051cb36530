// The checks that array functions share. Each error names `operation`, the public function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "graph/graph.hpp"
#include "kiln/axes.hpp"
#include "kiln/detail/operand.hpp"
#include "kiln/placement.hpp"

namespace kiln::ops {

using detail::Handle;
using detail::Operand;

[[noreturn]] void fail_unbound(std::string_view operation);

/// The handle, unless it is a default-constructed, moved-from or released array's.
inline const Handle& checked(std::string_view operation, const Handle& array) {
  if (!array) fail_unbound(operation);
  return array;  // NOLINT(bugprone-return-const-ref-from-parameter): temporaries are refused below.
}
const Handle& checked(std::string_view operation, Handle&& array) = delete;

/// Looks at an operand that is an array.
inline const Handle& peek(std::string_view operation, const Operand& array) {
  return checked(operation, *array.array());
}

/// A temporary's own handle, or a copy of a named array's. It comes after every other check.
inline Handle take(std::string_view operation, const Operand& array) {
  const Handle& handle = peek(operation, array);
  if (array.temporary() != nullptr) return std::move(*array.temporary());
  return handle;
}

void check_same_device(std::string_view operation, const runtime::Device& a,
                       const runtime::Device& b);

/// Throws `DeviceError` if the device lacks the type.
void check_support(std::string_view operation, DType type, const runtime::Device& device);

/// Throws `TypeError` if converting would drop an imaginary part.
void check_conversion(std::string_view operation, DType from, DType to);

/// Throws `ShapeError` unless broadcasting can turn `from` into `to`.
void check_broadcast(std::string_view operation, const Shape& from, const Shape& to);

void check_rank(std::string_view operation, std::size_t rank);

/// Where a new array goes, once it is known that it can exist there. A device or a kind that the
/// placement leaves out is the model's, or else the default.
graph::Place place(std::string_view operation, const Shape& shape, DType type,
                   const Placement& placement, const Handle& model = {});

/// Distinct axes in `[0, rank)`, in the order given.
Shape resolve_axes(std::string_view operation, const Axes& axes, std::size_t rank);

/// The same axes as bits.
std::uint32_t axis_mask(std::string_view operation, const Axes& axes, std::size_t rank);

inline bool has_axis(std::uint32_t mask, std::size_t axis) { return (mask >> axis & 1U) != 0; }

}  // namespace kiln::ops
