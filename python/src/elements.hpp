// Reads elements that lie in the host's memory.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "kiln/error.hpp"
#include "objects.hpp"

namespace kiln::python {

/// Calls a function with the `std::type_identity` of a number type's C++ type.
template <DType Candidate = DType::bool_, class Function>
auto with_element_type(DType type, const Function& function) {
  if constexpr (Candidate != DType::complex128) {
    constexpr auto next = static_cast<DType>(static_cast<int>(Candidate) + 1);
    if (type != Candidate) return with_element_type<next>(type, function);
  } else if (type != Candidate) {
    throw TypeError("elements of " + std::string(name(type)) + " are not numbers");
  }
  return function(std::type_identity<element_t<Candidate>>());
}

/// The elements in row-major order. It waits for them without the GIL.
std::vector<std::byte> fetch(const AnyArray& array);

AnyScalar scalar_at(const std::byte* element, DType type);

/// Nested lists of Python's numbers, or at rank 0 one number.
nb::object to_list(const AnyArray& array);

/// The only element, as a Python number.
nb::object to_item(std::string_view operation, const AnyArray& array);

}  // namespace kiln::python
