// The checks that array functions share. Each error names `operation`, the public function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "graph/graph.hpp"
#include "kiln/detail/operand.hpp"
#include "kiln/placement.hpp"
#include "ops/axes.hpp"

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

/// An array's type, or a scalar's.
inline DType type_of(std::string_view operation, const Operand& operand) {
  if (operand.array() == nullptr) return operand.scalar().type;
  return graph::type_of(peek(operation, operand));
}

/// A temporary's own handle, or a copy of a named array's. It comes after every other check.
inline Handle take(std::string_view operation, const Operand& array) {
  const Handle& handle = peek(operation, array);
  if (array.temporary() != nullptr) return std::move(*array.temporary());
  return handle;
}

/// Ends a temporary that the call has only looked at. It may be the same array as another operand.
inline void release(const Operand& operand) {
  if (operand.temporary() != nullptr) *operand.temporary() = {};
}

/// Calls `take_one` with the position of each operand, or of each pointer to one. Temporaries go
/// last: a scalar may yet be refused, and `f(std::move(x), x)` needs `x` twice.
template <class Operands, class Take>
void take_in_order(const Operands& operands, const Take& take_one) {
  for (const bool temporaries : {false, true}) {
    for (std::size_t position = 0; position < operands.size(); ++position) {
      if ((std::invoke(&Operand::temporary, operands[position]) != nullptr) == temporaries)
        take_one(position);
    }
  }
}

void check_same_device(std::string_view operation, const runtime::Device& a,
                       const runtime::Device& b);

/// Throws `DeviceError` if the device lacks the type.
void check_support(std::string_view operation, DType type, const runtime::Device& device);

/// Throws `TypeError` unless the type that is asked for is a real floating-point one.
void check_floating(std::string_view operation, DType type);

/// Throws `TypeError` if converting would drop an imaginary part.
void check_conversion(std::string_view operation, DType from, DType to);

/// Throws `ShapeError` unless broadcasting can turn `from` into `to`.
void check_broadcast(std::string_view operation, const Shape& from, const Shape& to);

void check_rank(std::string_view operation, std::size_t rank);

/// Where a new array goes, once it is known that it can exist there. A device or a kind that the
/// placement leaves out is the model's, or else the default.
graph::Place place(std::string_view operation, const Shape& shape, DType type,
                   const Placement& placement, const Handle& model = {});

}  // namespace kiln::ops
