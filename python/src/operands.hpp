// Reads the operands of a function that takes arrays and scalars alike.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "arguments.hpp"

namespace kiln::python {

/// An array or a weak scalar. It may be visited, but not destroyed, without the GIL.
struct Operand {
  template <class Function>
  auto visit(const Function& function) const {
    return array != nullptr ? function(*array) : function(number.value);
  }

  const AnyArray* array = nullptr;
  Number number;
  nb::object owner;  ///< Of an array that was made for the call.
};

/// What becomes of an integer beyond 64 bits, if no operand is floating-point.
enum class HugeIntegers : std::uint8_t {
  refused,
  rounded,   ///< The nearest double.
  compared,  ///< An infinity, since the nearest double may equal an element.
};

/// Python's numbers stay scalars. Anything else that `asarray` takes goes to the device of the
/// first kiln array, as does the first number if all are numbers. False if it takes one not.
bool read_operands(std::span<const nb::handle> objects, std::span<Operand> operands,
                   HugeIntegers huge = HugeIntegers::refused);

[[noreturn]] void refuse_operands(std::string_view operation, std::span<const nb::handle> objects);

/// The same, but it throws `TypeError`.
template <std::size_t Count>
std::array<Operand, Count> operands_of(std::string_view operation,
                                       const nb::handle (&objects)[Count],
                                       HugeIntegers huge = HugeIntegers::refused) {
  std::array<Operand, Count> operands;
  if (!read_operands(objects, operands, huge)) refuse_operands(operation, objects);
  return operands;
}

/// Calls a function with two operands, of which one at least is an array.
template <class Function>
auto visit(const Operand& x, const Operand& y, const Function& function) {
  if (x.array == nullptr) return function(x.number.value, *y.array);
  return y.visit([&](const auto& second) { return function(*x.array, second); });
}

/// A parameter that is any object, and that stubs call an array or a number.
struct OperandName;
using OperandHandle = nb::typed<nb::handle, OperandName>;

}  // namespace kiln::python

template <>
struct nanobind::detail::type_caster<kiln::python::OperandName> {
  // NOLINTNEXTLINE(readability-identifier-naming): the name is nanobind's.
  static constexpr auto Name = const_name("kiln._core.Array | complex");
};
