// The elementwise functions and operators, for traced values. elementwise.hpp describes them.
#pragma once

#include "kiln/elementwise.hpp"
#include "kiln/value.hpp"

namespace kiln {

#define KILN_UNARY_AS(spelling, name)                        \
  template <class X>                                         \
    requires detail::Traces<detail::signatures::name, X>     \
  auto spelling(const X& x) {                                \
    return detail::traced_call<detail::signatures::name>(x); \
  }

#define KILN_BINARY_AS(spelling, name)                          \
  template <class X, class Y>                                   \
    requires detail::Traces<detail::signatures::name, X, Y>     \
  auto spelling(const X& x, const Y& y) {                       \
    return detail::traced_call<detail::signatures::name>(x, y); \
  }

#define KILN_TERNARY(name)                                         \
  template <class X, class Y, class Z>                             \
    requires detail::Traces<detail::signatures::name, X, Y, Z>     \
  auto name(const X& x, const Y& y, const Z& z) {                  \
    return detail::traced_call<detail::signatures::name>(x, y, z); \
  }

#define KILN_UNARY(name) KILN_UNARY_AS(name, name)
#define KILN_BINARY(name) KILN_BINARY_AS(name, name)

KILN_UNARY(negative)
KILN_UNARY(positive)
KILN_UNARY(abs)
KILN_UNARY(square)
KILN_UNARY(reciprocal)
KILN_UNARY(sign)
KILN_UNARY(floor)
KILN_UNARY(ceil)
KILN_UNARY(trunc)
KILN_UNARY(round)
KILN_UNARY(real)
KILN_UNARY(imag)
KILN_UNARY(conj)
KILN_UNARY(sqrt)
KILN_UNARY(exp)
KILN_UNARY(expm1)
KILN_UNARY(log)
KILN_UNARY(log1p)
KILN_UNARY(log2)
KILN_UNARY(log10)
KILN_UNARY(sin)
KILN_UNARY(cos)
KILN_UNARY(tan)
KILN_UNARY(asin)
KILN_UNARY(acos)
KILN_UNARY(atan)
KILN_UNARY(sinh)
KILN_UNARY(cosh)
KILN_UNARY(tanh)
KILN_UNARY(asinh)
KILN_UNARY(acosh)
KILN_UNARY(atanh)
KILN_UNARY(erf)
KILN_UNARY(isnan)
KILN_UNARY(isinf)
KILN_UNARY(isfinite)
KILN_UNARY(signbit)
KILN_UNARY(logical_not)
KILN_UNARY(bitwise_invert)

KILN_BINARY(add)
KILN_BINARY(subtract)
KILN_BINARY(multiply)
KILN_BINARY(divide)
KILN_BINARY(floor_divide)
KILN_BINARY(remainder)
KILN_BINARY(pow)
KILN_BINARY(atan2)
KILN_BINARY(hypot)
KILN_BINARY(logaddexp)
KILN_BINARY(copysign)
KILN_BINARY(nextafter)
KILN_BINARY(equal)
KILN_BINARY(not_equal)
KILN_BINARY(less)
KILN_BINARY(less_equal)
KILN_BINARY(greater)
KILN_BINARY(greater_equal)
KILN_BINARY(maximum)
KILN_BINARY(minimum)
KILN_BINARY(logical_and)
KILN_BINARY(logical_or)
KILN_BINARY(logical_xor)
KILN_BINARY(bitwise_and)
KILN_BINARY(bitwise_or)
KILN_BINARY(bitwise_xor)
KILN_BINARY(bitwise_left_shift)
KILN_BINARY(bitwise_right_shift)

KILN_TERNARY(fma)
/// Computes both sides.
KILN_TERNARY(where)

// clang-format off
KILN_UNARY_AS(operator+, positive)
KILN_UNARY_AS(operator-, negative)
KILN_UNARY_AS(operator~, bitwise_invert)
KILN_UNARY_AS(operator!, logical_not)
KILN_BINARY_AS(operator+, add)
KILN_BINARY_AS(operator-, subtract)
KILN_BINARY_AS(operator*, multiply)
KILN_BINARY_AS(operator/, divide)
KILN_BINARY_AS(operator%, remainder)
KILN_BINARY_AS(operator&, bitwise_and)
KILN_BINARY_AS(operator|, bitwise_or)
KILN_BINARY_AS(operator^, bitwise_xor)
KILN_BINARY_AS(operator<<, bitwise_left_shift)
KILN_BINARY_AS(operator>>, bitwise_right_shift)
KILN_BINARY_AS(operator==, equal)
KILN_BINARY_AS(operator!=, not_equal)
KILN_BINARY_AS(operator<, less)
KILN_BINARY_AS(operator<=, less_equal)
KILN_BINARY_AS(operator>, greater)
KILN_BINARY_AS(operator>=, greater_equal)
// These compute both sides; see `and_` and `or_`.
KILN_BINARY_AS(operator&&, logical_and)
KILN_BINARY_AS(operator||, logical_or)
// clang-format on

#undef KILN_BINARY
#undef KILN_UNARY
#undef KILN_TERNARY
#undef KILN_BINARY_AS
#undef KILN_UNARY_AS

/// `{}` leaves a bound out.
template <detail::TracedLike X, class Low = detail::Unbounded, class High = detail::Unbounded>
  requires detail::Traces<detail::signatures::clip, X, detail::Bound<Low>, detail::Bound<High>>
auto clip(const X& x, const Low& low = {}, const High& high = {}) {
  if constexpr (std::is_same_v<Low, detail::Unbounded>) {
    return clip(x, x, high);
  } else if constexpr (std::is_same_v<High, detail::Unbounded>) {
    return detail::traced_call<detail::signatures::clip>(x, low);
  } else {
    return detail::traced_call<detail::signatures::clip>(x, low, high);
  }
}

/// Integers wrap; floats that become integers are truncated and saturate, and NaN gives 0.
template <Element T, detail::TracedLike X>
  requires detail::Gives<X, T>
Value<T> astype(const X& x) {
  return Value<T>(detail::tracing::convert("astype", x, dtype_of<T>));
}

/// The same bytes as a `T`.
template <Element T, detail::TracedLike X>
  requires(sizeof(T) == sizeof(detail::TypeOf<X>))
Value<T> reinterpret(const X& x) {
  return Value<T>(detail::tracing::part(x.traced(), dtype_of<T>, 0));
}

}  // namespace kiln
