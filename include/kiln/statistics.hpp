// Reductions that skip NaN, normalised exponentials, and comparison within a tolerance.
//
// All are lazy formulas of the basic functions, and fuse as those do.
#pragma once

#include <utility>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "kiln/detail/declare.hpp"
#include "kiln/reduction.hpp"

namespace kiln {

// They leave NaN out, and are otherwise their namesakes. Of nothing but NaN, the sum is 0, the
// product 1, a position -1, and the rest NaN.
KILN_REDUCTION(nansum, accumulation)
KILN_REDUCTION(nanprod, accumulation)
KILN_REDUCTION(nanmin, real)
KILN_REDUCTION(nanmax, real)
KILN_REDUCTION(nanargmin, search)
KILN_REDUCTION(nanargmax, search)
KILN_REDUCTION(nanmean, division)
KILN_SPREAD(nanvar)
KILN_SPREAD(nanstd)

namespace detail::rules {
inline constexpr Rule exponential{Domain::real, Computation::quotient};
inline constexpr Rule closeness{Domain::all, Computation::quotient, Outcome::boolean};
}  // namespace detail::rules

// `log(sum(exp(x)))`, without overflow. Of no elements, minus infinity.
KILN_REDUCTION(logsumexp, exponential)

KILN_DECLARE_FUNCTION(softmax, exponential, const Operand& x, const Axes& axes)
KILN_DECLARE_FUNCTION(log_softmax, exponential, const Operand& x, const Axes& axes)

/// `exp(x) / sum(exp(x), axes, keepdims)`, without overflow.
template <class X>
  requires detail::Accepts<detail::signatures::softmax, X>
auto softmax(X&& x, const Axes& axes = all_axes) {
  return detail::Result<detail::signatures::softmax, X>(
      detail::untyped::softmax(std::forward<X>(x), axes));
}

/// The logarithm of that, without underflow.
template <class X>
  requires detail::Accepts<detail::signatures::log_softmax, X>
auto log_softmax(X&& x, const Axes& axes = all_axes) {
  return detail::Result<detail::signatures::log_softmax, X>(
      detail::untyped::log_softmax(std::forward<X>(x), axes));
}

struct CloseOptions {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

KILN_DECLARE_FUNCTION(isclose, closeness, const Operand& x, const Operand& y, CloseOptions options)

/// Whether `|x - y| <= atol + rtol * |y|`. An infinity is close only to itself.
template <class X, class Y>
  requires detail::Accepts<detail::signatures::isclose, X, Y>
auto isclose(X&& x, Y&& y, CloseOptions options = {}) {
  return detail::Result<detail::signatures::isclose, X, Y>(
      detail::untyped::isclose(std::forward<X>(x), std::forward<Y>(y), options));
}

/// Whether all are. It waits for the answer.
template <class X, class Y>
  requires detail::Accepts<detail::signatures::isclose, X, Y>
bool allclose(X&& x, Y&& y, CloseOptions options = {}) {
  return static_cast<bool>(
      kiln::all(kiln::isclose(std::forward<X>(x), std::forward<Y>(y), options)));
}

}  // namespace kiln
