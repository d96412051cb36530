// kiln's reductions and the matrix product, on distributed arrays.
//
// One that leaves the split axis alone is lazy, and its result is split too. One that takes it in
// is collective: it runs at the call, and gives a replicated array with the same bits on every
// rank. Types, NaN, positions and errors are as in kiln/reduction.hpp.
#pragma once

#include <cstdint>
#include <utility>

#include "kiln/dist/array.hpp"
#include "kiln/dist/manipulation.hpp"
#include "kiln/products.hpp"
#include "kiln/reduction.hpp"

namespace kiln::dist {
namespace detail {

enum class Reduction : std::uint8_t {
  sum,
  prod,
  min,
  max,
  argmin,
  argmax,
  any,
  all,
  mean,
  var,
  stddev
};

KILN_API AnyArray reduce(Reduction reduction, AnyArray x, const Axes& axes, KeepDims keep,
                         VarianceOptions options = {});
KILN_API AnyArray product(const AnyArray& x1, const AnyArray& x2);
KILN_API bool are_equal(const AnyArray& x, const AnyArray& y);

/// A plain array as a replicated one, beside another.
KILN_API AnyArray beside(const kiln::AnyArray& plain, const ArrayBase& neighbour);

/// Of a pair of arrays, at least one of which is distributed.
template <class X, class Other>
AnyArray distributed(const X& x, const Other& other) {
  if constexpr (Distributed<X>) {
    return x;
  } else {
    return beside(x, other);
  }
}

template <class X, class Y>
concept ArrayPair = (Distributed<X> || Distributed<Y>) && Plain<Local<X>> && Plain<Local<Y>>;

}  // namespace detail

#define KILN_DIST_REDUCTION(name)                                                  \
  template <detail::Distributed X>                                                 \
    requires requires(detail::Local<X> x) { kiln::name(x); }                       \
  auto name(X&& x, const Axes& axes = all_axes, KeepDims keep = KeepDims(false)) { \
    return detail::typed<detail::Spread<decltype(kiln::name(x.local()))>>(         \
        detail::reduce(detail::Reduction::name, std::forward<X>(x), axes, keep));  \
  }

#define KILN_DIST_IN_TYPE(name)                                                                \
  KILN_DIST_REDUCTION(name)                                                                    \
  template <detail::Distributed X>                                                             \
  AnyArray name(X&& x, const Axes& axes, DType type, KeepDims keep = KeepDims(false)) {        \
    return dist::astype(dist::name(dist::astype(std::forward<X>(x), type), axes, keep), type); \
  }                                                                                            \
  template <Element T, detail::Distributed X>                                                  \
  Array<T> name(X&& x, const Axes& axes = all_axes, KeepDims keep = KeepDims(false)) {         \
    return dist::name(std::forward<X>(x), axes, dtype_of<T>, keep).template as<T>();           \
  }

#define KILN_DIST_SPREAD(name)                                                             \
  template <detail::Distributed X>                                                         \
  auto name(X&& x, const Axes& axes = all_axes, VarianceOptions options = {},              \
            KeepDims keep = KeepDims(false)) {                                             \
    return detail::typed<detail::Spread<decltype(kiln::name(x.local()))>>(                 \
        detail::reduce(detail::Reduction::name, std::forward<X>(x), axes, keep, options)); \
  }                                                                                        \
  template <detail::Distributed X>                                                         \
  auto name(X&& x, const Axes& axes, KeepDims keep, VarianceOptions options = {}) {        \
    return dist::name(std::forward<X>(x), axes, options, keep);                            \
  }

KILN_DIST_IN_TYPE(sum)
KILN_DIST_IN_TYPE(prod)
KILN_DIST_REDUCTION(min)
KILN_DIST_REDUCTION(max)
KILN_DIST_REDUCTION(argmin)
KILN_DIST_REDUCTION(argmax)
KILN_DIST_REDUCTION(any)
KILN_DIST_REDUCTION(all)
KILN_DIST_REDUCTION(mean)
KILN_DIST_SPREAD(var)
KILN_DIST_SPREAD(stddev)

#undef KILN_DIST_SPREAD
#undef KILN_DIST_IN_TYPE
#undef KILN_DIST_REDUCTION

/// Whether the shapes and all the elements are equal. It is collective if either array is split.
template <class X, class Y>
  requires detail::ArrayPair<X, Y>
bool array_equal(const X& x, const Y& y) {
  return detail::are_equal(detail::distributed(x, y), detail::distributed(y, x));
}

/// One operand is replicated or plain, or both are split alike along the axis that is summed or
/// along one that broadcasts. It is collective if a split axis is summed; otherwise the result is
/// split along that axis, and nothing is sent.
template <class X1, class X2>
  requires detail::ArrayPair<X1, X2>
auto matmul(const X1& x1, const X2& x2) {
  using Block =
      decltype(kiln::matmul(std::declval<detail::Local<X1>>(), std::declval<detail::Local<X2>>()));
  return detail::typed<detail::Spread<Block>>(
      detail::product(detail::distributed(x1, x2), detail::distributed(x2, x1)));
}

}  // namespace kiln::dist

namespace kiln {
using dist::all;
using dist::any;
using dist::argmax;
using dist::argmin;
using dist::array_equal;
using dist::matmul;
using dist::max;
using dist::mean;
using dist::min;
using dist::prod;
using dist::stddev;
using dist::sum;
using dist::var;
}  // namespace kiln
