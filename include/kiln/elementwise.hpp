// The functions that act on each element: those of the array API standard, `erf` and `fma`.
//
// All are lazy. Their operands broadcast, and all but one of them may be scalars.
// The rule beside each name, from detail/typing.hpp, gives the types that it takes and returns.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/detail/declare.hpp"

namespace kiln {

#define KILN_UNARY(name, rule)                                                                     \
  KILN_DECLARE_FUNCTION(name, rule, const Operand& x)                                              \
  template <class X>                                                                               \
    requires detail::Accepts<detail::signatures::name, X>                                          \
  auto name(X&& x) {                                                                               \
    return detail::Result<detail::signatures::name, X>(detail::untyped::name(std::forward<X>(x))); \
  }

#define KILN_BINARY(name, rule)                                         \
  KILN_DECLARE_FUNCTION(name, rule, const Operand& x, const Operand& y) \
  template <class X, class Y>                                           \
    requires detail::Accepts<detail::signatures::name, X, Y>            \
  auto name(X&& x, Y&& y) {                                             \
    return detail::Result<detail::signatures::name, X, Y>(              \
        detail::untyped::name(std::forward<X>(x), std::forward<Y>(y))); \
  }

#define KILN_TERNARY(name, rule)                                                            \
  KILN_DECLARE_FUNCTION(name, rule, const Operand& x, const Operand& y, const Operand& z)   \
  template <class X, class Y, class Z>                                                      \
    requires detail::Accepts<detail::signatures::name, X, Y, Z>                             \
  auto name(X&& x, Y&& y, Z&& z) {                                                          \
    return detail::Result<detail::signatures::name, X, Y, Z>(                               \
        detail::untyped::name(std::forward<X>(x), std::forward<Y>(y), std::forward<Z>(z))); \
  }

// Arithmetic. Integers wrap.

KILN_BINARY(add, any_type)
KILN_BINARY(subtract, numeric)
KILN_BINARY(multiply, any_type)
/// True division: integers give float64.
KILN_BINARY(divide, division)
/// Rounds the quotient down. An integer divided by 0 gives 0.
KILN_BINARY(floor_divide, floor_division)
/// What `floor_divide` leaves, with the divisor's sign.
KILN_BINARY(remainder, floor_division)
/// The scalar exponents 2, 0.5 and -1 mean `square`, `sqrt` and `reciprocal`. Among integers, a
/// negative scalar exponent is a `ValueError`.
KILN_BINARY(pow, power)
/// `x * y + z`, rounded once.
KILN_TERNARY(fma, real_numeric)
KILN_UNARY(negative, numeric)
KILN_UNARY(positive, numeric)
KILN_UNARY(abs, part)
KILN_UNARY(square, power)
/// `1 / x`: integers give float64.
KILN_UNARY(reciprocal, division)
/// -1, 0, 1 or NaN; for a complex number, `x / abs(x)` or 0.
KILN_UNARY(sign, numeric)

// Rounding. Integers keep their type and value.

KILN_UNARY(floor, real)
KILN_UNARY(ceil, real)
KILN_UNARY(trunc, real)
/// Halves go to the even neighbour.
KILN_UNARY(round, any_type)

// Complex numbers. These take real ones too, and none gives a view.

KILN_UNARY(real, part)
KILN_UNARY(imag, part)
KILN_UNARY(conj, any_type)

// Math. Integers of 8, 16 and more bits give float16, float32 and float64.

KILN_UNARY(sqrt, inexact)
KILN_UNARY(exp, inexact)
KILN_UNARY(expm1, inexact)
KILN_UNARY(log, inexact)
KILN_UNARY(log1p, inexact)
KILN_UNARY(log2, inexact)
KILN_UNARY(log10, inexact)
KILN_UNARY(sin, inexact)
KILN_UNARY(cos, inexact)
KILN_UNARY(tan, inexact)
KILN_UNARY(asin, inexact)
KILN_UNARY(acos, inexact)
KILN_UNARY(atan, inexact)
KILN_UNARY(sinh, inexact)
KILN_UNARY(cosh, inexact)
KILN_UNARY(tanh, inexact)
KILN_UNARY(asinh, inexact)
KILN_UNARY(acosh, inexact)
KILN_UNARY(atanh, inexact)
KILN_UNARY(erf, floating)
/// The angle of the point whose ordinate comes first.
KILN_BINARY(atan2, floating)
KILN_BINARY(hypot, floating)
/// `log(exp(x) + exp(y))`, without overflow.
KILN_BINARY(logaddexp, floating)
KILN_BINARY(copysign, floating)
KILN_BINARY(nextafter, floating)

// Comparison. Integers are compared exactly, whatever their types.

KILN_BINARY(equal, predicate)
KILN_BINARY(not_equal, predicate)
KILN_BINARY(less, real_predicate)
KILN_BINARY(less_equal, real_predicate)
KILN_BINARY(greater, real_predicate)
KILN_BINARY(greater_equal, real_predicate)
KILN_UNARY(isnan, predicate)
KILN_UNARY(isinf, predicate)
KILN_UNARY(isfinite, predicate)
KILN_UNARY(signbit, real_predicate)

namespace detail::untyped {
KILN_API bool array_equal(const Operand& x, const Operand& y);
}

/// Whether the shapes and all the elements are equal. It compares on the device, and waits.
template <detail::ArrayLike X, detail::ArrayLike Y>
bool array_equal(X&& x, Y&& y) {
  return detail::untyped::array_equal(std::forward<X>(x), std::forward<Y>(y));
}

// Selection. NaN propagates through `maximum`, `minimum` and `clip`.

KILN_BINARY(maximum, real)
KILN_BINARY(minimum, real)
/// `y` where `x` is true or nonzero, and `z` elsewhere.
KILN_TERNARY(where, selection)

KILN_DECLARE_FUNCTION(clip, clipping, const Operand& x, const std::optional<Operand>& low,
                      const std::optional<Operand>& high)

namespace detail {

/// The `{}` that leaves a bound out.
struct Unbounded {};

/// A bound that is left out affects the result's type no more than `false` would.
template <class T>
using Bound = std::conditional_t<std::is_same_v<T, Unbounded>, bool, T>;

inline std::optional<Operand> bound(const Operand& operand) { return operand; }
inline std::optional<Operand> bound(Unbounded /*tag*/) { return std::nullopt; }

}  // namespace detail

/// Limits `x` to `[low, high]`; `{}` leaves a bound out. The result has the type of `x`, unless a
/// bound is of a higher category.
template <detail::ArrayLike X, class Low = detail::Unbounded, class High = detail::Unbounded>
  requires detail::Accepts<detail::signatures::clip, X, detail::Bound<Low>, detail::Bound<High>>
auto clip(X&& x, Low&& low = {}, High&& high = {}) {
  return detail::Result<detail::signatures::clip, X, detail::Bound<Low>, detail::Bound<High>>(
      detail::untyped::clip(std::forward<X>(x), detail::bound(std::forward<Low>(low)),
                            detail::bound(std::forward<High>(high))));
}

// Logic, where nonzero is true, and bits. A shift by the type's width or more shifts every bit out.

KILN_BINARY(logical_and, logical)
KILN_BINARY(logical_or, logical)
KILN_BINARY(logical_xor, logical)
KILN_UNARY(logical_not, logical)
KILN_BINARY(bitwise_and, bitwise)
KILN_BINARY(bitwise_or, bitwise)
KILN_BINARY(bitwise_xor, bitwise)
KILN_UNARY(bitwise_invert, bitwise)
KILN_BINARY(bitwise_left_shift, shift)
KILN_BINARY(bitwise_right_shift, shift)

#undef KILN_TERNARY
#undef KILN_BINARY
#undef KILN_UNARY

}  // namespace kiln
