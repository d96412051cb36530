// Arrays of `std::variant` and `std::optional` in expressions. Every function is lazy, and fuses.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "kiln/structs.hpp"

namespace kiln {
namespace detail {
namespace untyped {

KILN_API Handle holds(const char* operation, const Operand& x, std::size_t position);
KILN_API Handle get(const char* operation, const Operand& x, std::size_t position);
KILN_API Handle from_alternative(DType type, std::size_t position, const Operand& x);

}  // namespace untyped

template <class X>
concept VariantArray = ArrayLike<X> && is_variant<ValueType<X>>;

template <class X>
concept OptionalArray = ArrayLike<X> && is_optional<ValueType<X>>;

}  // namespace detail

/// Whether each element holds the alternative at that position.
template <std::size_t Position, detail::VariantArray X>
  requires(Position < std::variant_size_v<detail::ValueType<X>>)
Array<bool> holds(X&& x) {
  return Array<bool>(detail::untyped::holds("holds", std::forward<X>(x), Position));
}

template <class T, detail::VariantArray X>
Array<bool> holds(X&& x) {
  return kiln::holds<detail::alternative_position<T, detail::ValueType<X>>>(std::forward<X>(x));
}

/// That alternative's values, and zeros where another is held. It is not a view.
template <std::size_t Position, detail::VariantArray X>
  requires(Position < std::variant_size_v<detail::ValueType<X>>)
auto get(X&& x) {
  return Array<detail::Alternative<Position, detail::ValueType<X>>>(
      detail::untyped::get("get", std::forward<X>(x), Position));
}

template <class T, detail::VariantArray X>
auto get(X&& x) {
  return kiln::get<detail::alternative_position<T, detail::ValueType<X>>>(std::forward<X>(x));
}

/// Variants that all hold the alternative at that position, to which `x` is converted.
template <class Variant, std::size_t Position, detail::ArrayLike X>
  requires detail::is_variant<Variant> &&
           detail::ConvertibleTo<X, detail::Alternative<Position, Variant>>
Array<Variant> from_alternative(X&& x) {
  return Array<Variant>(
      detail::untyped::from_alternative(dtype_of<Variant>, Position, std::forward<X>(x)));
}

/// Variants that all hold the alternative that is the element type of `x`.
template <class Variant, detail::ArrayLike X>
  requires detail::is_variant<Variant>
Array<Variant> from_alternative(X&& x) {
  constexpr std::size_t position = detail::alternative_position<detail::ValueType<X>, Variant>;
  return kiln::from_alternative<Variant, position>(std::forward<X>(x));
}

/// Optionals that all have a value, to which `x` is converted.
template <class Optional, detail::ArrayLike X>
  requires detail::is_optional<Optional> &&
           detail::ConvertibleTo<X, detail::Stored<typename Optional::value_type>>
Array<Optional> from_alternative(X&& x) {
  return Array<Optional>(
      detail::untyped::from_alternative(dtype_of<Optional>, 0, std::forward<X>(x)));
}

namespace detail {

template <std::size_t Position, class Visitor, class Variant>
auto visit_from(Visitor& visitor, const Array<Variant>& x) {
  auto result = visitor(kiln::get<Position>(x));
  if constexpr (Position + 1 == std::variant_size_v<Variant>) {
    return result;
  } else {
    return kiln::where(kiln::holds<Position>(x), std::move(result),
                       visit_from<Position + 1>(visitor, x));
  }
}

}  // namespace detail

/// Calls the visitor once for each alternative, in order, with `get`'s array. Each element comes
/// from the result for the alternative that it holds; the results meet as `where`'s operands do.
template <class Visitor, detail::VariantArray X>
auto visit(Visitor&& visitor, X&& x) {
  return detail::visit_from<0>(visitor, std::remove_cvref_t<X>(std::forward<X>(x)));
}

/// Whether each optional has a value.
template <detail::OptionalArray X>
Array<bool> has_value(X&& x) {
  return Array<bool>(detail::untyped::holds("has_value", std::forward<X>(x), 0));
}

/// Each element's value, or else the fallback: an array or a value, which meets it as in `where`.
template <detail::OptionalArray X, class Fallback>
auto value_or(X&& x, Fallback&& fallback) {
  Array<bool> present(detail::untyped::holds("value_or", x, 0));
  Array<detail::Stored<typename detail::ValueType<X>::value_type>> values(
      detail::untyped::get("value_or", std::forward<X>(x), 0));
  return kiln::where(std::move(present), std::move(values), std::forward<Fallback>(fallback));
}

}  // namespace kiln
