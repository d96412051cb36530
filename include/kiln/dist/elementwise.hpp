// kiln's elementwise functions and operators, and `map`, on distributed arrays.
//
// All are lazy, and fuse on each block. Operands may be scalars, replicated arrays, and arrays that
// are split alike; kiln's plain arrays count as replicated. Nothing is ever moved to make operands
// fit: arrays that are split differently are a `ShapeError`.
#pragma once

#include <type_traits>
#include <utility>

#include "kiln/dist/array.hpp"
#include "kiln/elementwise.hpp"
#include "kiln/map.hpp"
#include "kiln/operators.hpp"

namespace kiln {

#define KILN_DIST_ELEMENTWISE(name)                                                            \
  namespace dist {                                                                             \
  template <class... X>                                                                        \
    requires(detail::Distributed<X> || ...) &&                                                 \
            requires(detail::Local<X>... x) { kiln::name(x...); }                              \
  auto name(X&&... operands) {                                                                 \
    const auto function = [](detail::Local<X>&&... x) { return kiln::name(std::move(x)...); }; \
    return detail::elementwise(#name, function, std::forward<X>(operands)...);                 \
  }                                                                                            \
  }                                                                                            \
  using dist::name;

KILN_DIST_ELEMENTWISE(add)
KILN_DIST_ELEMENTWISE(subtract)
KILN_DIST_ELEMENTWISE(multiply)
KILN_DIST_ELEMENTWISE(divide)
KILN_DIST_ELEMENTWISE(floor_divide)
KILN_DIST_ELEMENTWISE(remainder)
KILN_DIST_ELEMENTWISE(pow)
KILN_DIST_ELEMENTWISE(fma)
KILN_DIST_ELEMENTWISE(negative)
KILN_DIST_ELEMENTWISE(positive)
KILN_DIST_ELEMENTWISE(abs)
KILN_DIST_ELEMENTWISE(square)
KILN_DIST_ELEMENTWISE(reciprocal)
KILN_DIST_ELEMENTWISE(sign)
KILN_DIST_ELEMENTWISE(floor)
KILN_DIST_ELEMENTWISE(ceil)
KILN_DIST_ELEMENTWISE(trunc)
KILN_DIST_ELEMENTWISE(round)
KILN_DIST_ELEMENTWISE(real)
KILN_DIST_ELEMENTWISE(imag)
KILN_DIST_ELEMENTWISE(conj)
KILN_DIST_ELEMENTWISE(sqrt)
KILN_DIST_ELEMENTWISE(exp)
KILN_DIST_ELEMENTWISE(expm1)
KILN_DIST_ELEMENTWISE(log)
KILN_DIST_ELEMENTWISE(log1p)
KILN_DIST_ELEMENTWISE(log2)
KILN_DIST_ELEMENTWISE(log10)
KILN_DIST_ELEMENTWISE(sin)
KILN_DIST_ELEMENTWISE(cos)
KILN_DIST_ELEMENTWISE(tan)
KILN_DIST_ELEMENTWISE(asin)
KILN_DIST_ELEMENTWISE(acos)
KILN_DIST_ELEMENTWISE(atan)
KILN_DIST_ELEMENTWISE(sinh)
KILN_DIST_ELEMENTWISE(cosh)
KILN_DIST_ELEMENTWISE(tanh)
KILN_DIST_ELEMENTWISE(asinh)
KILN_DIST_ELEMENTWISE(acosh)
KILN_DIST_ELEMENTWISE(atanh)
KILN_DIST_ELEMENTWISE(erf)
KILN_DIST_ELEMENTWISE(atan2)
KILN_DIST_ELEMENTWISE(hypot)
KILN_DIST_ELEMENTWISE(logaddexp)
KILN_DIST_ELEMENTWISE(copysign)
KILN_DIST_ELEMENTWISE(nextafter)
KILN_DIST_ELEMENTWISE(equal)
KILN_DIST_ELEMENTWISE(not_equal)
KILN_DIST_ELEMENTWISE(less)
KILN_DIST_ELEMENTWISE(less_equal)
KILN_DIST_ELEMENTWISE(greater)
KILN_DIST_ELEMENTWISE(greater_equal)
KILN_DIST_ELEMENTWISE(isnan)
KILN_DIST_ELEMENTWISE(isinf)
KILN_DIST_ELEMENTWISE(isfinite)
KILN_DIST_ELEMENTWISE(signbit)
KILN_DIST_ELEMENTWISE(maximum)
KILN_DIST_ELEMENTWISE(minimum)
KILN_DIST_ELEMENTWISE(where)
KILN_DIST_ELEMENTWISE(logical_and)
KILN_DIST_ELEMENTWISE(logical_or)
KILN_DIST_ELEMENTWISE(logical_xor)
KILN_DIST_ELEMENTWISE(logical_not)
KILN_DIST_ELEMENTWISE(bitwise_and)
KILN_DIST_ELEMENTWISE(bitwise_or)
KILN_DIST_ELEMENTWISE(bitwise_xor)
KILN_DIST_ELEMENTWISE(bitwise_invert)
KILN_DIST_ELEMENTWISE(bitwise_left_shift)
KILN_DIST_ELEMENTWISE(bitwise_right_shift)

#undef KILN_DIST_ELEMENTWISE

namespace dist {
namespace detail {

/// The `{}` that leaves a bound out.
struct Unbounded {};

template <class X, class Low, class High>
auto clipped(X&& x, Low&& low, High&& high) {
  if constexpr (std::is_same_v<Low, Unbounded> && std::is_same_v<High, Unbounded>) {
    return kiln::clip(std::forward<X>(x));
  } else if constexpr (std::is_same_v<Low, Unbounded>) {
    return kiln::clip(std::forward<X>(x), {}, std::forward<High>(high));
  } else if constexpr (std::is_same_v<High, Unbounded>) {
    return kiln::clip(std::forward<X>(x), std::forward<Low>(low));
  } else {
    return kiln::clip(std::forward<X>(x), std::forward<Low>(low), std::forward<High>(high));
  }
}

}  // namespace detail

template <detail::Distributed X, class Low = detail::Unbounded, class High = detail::Unbounded>
auto clip(X&& x, Low&& low = {}, High&& high = {}) {
  using detail::Local;
  return detail::elementwise("clip", detail::clipped<Local<X>, Local<Low>, Local<High>>,
                             std::forward<X>(x), std::forward<Low>(low), std::forward<High>(high));
}

template <class Lambda, class... X>
  requires(detail::Distributed<X> || ...)
auto map(Lambda&& lambda, X&&... operands) {
  const auto function = [&](detail::Local<X>&&... x) { return kiln::map(lambda, std::move(x)...); };
  return detail::elementwise("map", function, std::forward<X>(operands)...);
}

/// Calls any function of plain arrays on this rank's part of each operand, as an elementwise
/// function is. It must return an array, or a tuple of them, in the shape to which those broadcast.
/// This is right for whatever does not reach along the split axis, such as a sort along another.
template <class Function, class... X>
  requires(detail::Distributed<X> || ...)
auto blockwise(Function&& function, X&&... operands) {
  return detail::elementwise("blockwise", function, std::forward<X>(operands)...);
}

#define KILN_DIST_UNARY_OPERATOR(symbol, name)          \
  template <detail::Distributed X>                      \
    requires requires(detail::Local<X> x) { symbol x; } \
  auto operator symbol(X&& x) {                         \
    return dist::name(std::forward<X>(x));              \
  }

#define KILN_DIST_BINARY_OPERATOR(symbol, name)                                    \
  template <class X, class Y>                                                      \
    requires(detail::Distributed<X> || detail::Distributed<Y>) &&                  \
            requires(detail::Local<X> x, detail::Local<Y> y) { kiln::name(x, y); } \
  auto operator symbol(X&& x, Y&& y) {                                             \
    return dist::name(std::forward<X>(x), std::forward<Y>(y));                     \
  }

#define KILN_DIST_COMPOUND_OPERATOR(symbol, name)                                \
  KILN_DIST_BINARY_OPERATOR(symbol, name)                                        \
  template <detail::Distributed X, class Y>                                      \
    requires(!std::is_const_v<std::remove_reference_t<X>>) &&                    \
            requires(detail::Local<X> x, detail::Local<Y> y) { x symbol## = y; } \
  X operator symbol##=(X&& x, Y&& y) {                                           \
    const auto update = [](detail::Local<X>& block, detail::Local<Y>&& values) { \
      block symbol## = std::move(values);                                        \
    };                                                                           \
    detail::write(#name, x, update, std::forward<Y>(y));                         \
    return std::forward<X>(x);                                                   \
  }

KILN_DIST_UNARY_OPERATOR(+, positive)
KILN_DIST_UNARY_OPERATOR(-, negative)
KILN_DIST_UNARY_OPERATOR(~, bitwise_invert)
KILN_DIST_UNARY_OPERATOR(!, logical_not)
KILN_DIST_COMPOUND_OPERATOR(+, add)
KILN_DIST_COMPOUND_OPERATOR(-, subtract)
KILN_DIST_COMPOUND_OPERATOR(*, multiply)
KILN_DIST_COMPOUND_OPERATOR(/, divide)
KILN_DIST_COMPOUND_OPERATOR(%, remainder)
KILN_DIST_COMPOUND_OPERATOR(&, bitwise_and)
KILN_DIST_COMPOUND_OPERATOR(|, bitwise_or)
KILN_DIST_COMPOUND_OPERATOR(^, bitwise_xor)
KILN_DIST_COMPOUND_OPERATOR(<<, bitwise_left_shift)
KILN_DIST_COMPOUND_OPERATOR(>>, bitwise_right_shift)
KILN_DIST_BINARY_OPERATOR(==, equal)
KILN_DIST_BINARY_OPERATOR(!=, not_equal)
KILN_DIST_BINARY_OPERATOR(<, less)
KILN_DIST_BINARY_OPERATOR(<=, less_equal)
KILN_DIST_BINARY_OPERATOR(>, greater)
KILN_DIST_BINARY_OPERATOR(>=, greater_equal)

#undef KILN_DIST_COMPOUND_OPERATOR
#undef KILN_DIST_BINARY_OPERATOR
#undef KILN_DIST_UNARY_OPERATOR

}  // namespace dist

using dist::clip;
using dist::map;

}  // namespace kiln
