// How the typed templates pass arrays and scalars to the library, and name the result's type.
#pragma once

#include <type_traits>
#include <utility>

#include "kiln/any_scalar.hpp"
#include "kiln/detail/handle.hpp"
#include "kiln/detail/scalar.hpp"
#include "kiln/detail/typing.hpp"
#include "kiln/dtype.hpp"

namespace kiln {

class AnyArray;
template <class T>
class Array;

namespace detail {

template <class T>
inline constexpr bool is_array = std::is_same_v<T, AnyArray>;
template <class T>
inline constexpr bool is_array<Array<T>> = true;

template <class T>
concept ArrayLike = is_array<std::remove_cvref_t<T>>;

template <class T>
concept UntypedScalar = std::is_same_v<std::remove_cvref_t<T>, AnyScalar>;

template <class T>
concept ScalarOperand = ScalarLike<T> || UntypedScalar<T>;

template <class T>
concept OperandLike = ArrayLike<T> || ScalarOperand<T>;

/// Refers to an argument of the call in progress. The library takes the handle of a temporary once
/// its checks have passed: a handle that outlived the call would say that the value is needed
/// again.
class Operand {
 public:
  Operand(const Handle& array) : array_(&array) {}
  Operand(Handle&& array) : array_(&array), temporary_(&array) {}
  template <ArrayLike A>
  Operand(A&& array) : Operand(std::forward<A>(array).handle()) {}
  Operand(const Scalar& scalar) : scalar_(scalar) {}
  Operand(const AnyScalar& scalar) : scalar_(static_cast<const Scalar&>(scalar)) {}
  template <ScalarLike T>
  Operand(T scalar) : scalar_(scalar) {}

  /// Null for a scalar.
  const Handle* array() const { return array_; }
  /// Null unless the handle may be taken.
  Handle* temporary() const { return temporary_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  const Handle* array_ = nullptr;
  Handle* temporary_ = nullptr;
  Scalar scalar_;
};

/// Whether the element type is known only at run time.
template <class... Operands>
concept Untyped =
    ((std::is_same_v<std::remove_cvref_t<Operands>, AnyArray> || UntypedScalar<Operands>) || ...);

template <class T>
inline constexpr OperandType operand_type{};
template <ScalarLike T>
inline constexpr OperandType operand_type<T>{scalar_type<T>(), true};
template <class T>
inline constexpr OperandType operand_type<Array<T>>{static_dtype<T>, false};

template <class T>
inline constexpr DType static_type = operand_type<std::remove_cvref_t<T>>.type;

template <const Signature& Function, class... Operands>
inline constexpr Typing typing = resolve(Function.rule, {operand_type<Operands>...});

template <class... Operands>
concept AllNumbers = required(!(is_record(static_type<Operands>) || ...),
                              "structs and unions are not numbers; use field, get or visit");

/// Whether the function takes these operands, as far as their C++ types tell.
template <const Signature& Function, class... Operands>
concept Accepts =
    (ArrayLike<Operands> || ...) && (OperandLike<Operands> && ...) && AllNumbers<Operands...> &&
    (Untyped<Operands...> || typing<Function, std::remove_cvref_t<Operands>...>.accepted);

template <const Signature& Function, class... Operands>
  requires AllNumbers<Operands...>
using Result =
    std::conditional_t<Untyped<Operands...>, AnyArray,
                       Array<element_t<typing<Function, std::remove_cvref_t<Operands>...>.result>>>;

/// An array or a scalar that may be converted to `T`, as far as its C++ type tells.
template <class Source, class T>
concept ConvertibleTo =
    OperandLike<Source> &&
    (Number<T> ? can_convert(static_type<Source>, static_dtype<T>)
               : Untyped<Source> || std::is_same_v<std::remove_cvref_t<Source>, Array<T>>);

}  // namespace detail
}  // namespace kiln
