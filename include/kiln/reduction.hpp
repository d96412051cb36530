// The functions that combine the elements along axes.
//
// All are lazy, and are called as `sum(a)`, `sum(a, 1)`, `sum(a, {0, 1})` or
// `sum(a, all_axes, keepdims)`. 16-bit floats accumulate in float32, and are rounded once.
#pragma once

#include <concepts>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "kiln/detail/declare.hpp"
#include "kiln/manipulation.hpp"

namespace kiln {

/// Whether reduced axes stay, with extent 1, so that the result broadcasts against the operand.
struct KeepDims {
  template <std::same_as<bool> Bool>
  constexpr explicit KeepDims(Bool keep) : value(keep) {}

  bool value;
};

inline constexpr KeepDims keepdims{true};

struct VarianceOptions {
  /// Subtracted from the count: 1 gives the unbiased estimate. If none is left, the result is NaN.
  double correction = 0;
};

#define KILN_REDUCTION(name, rule)                                                     \
  KILN_DECLARE_FUNCTION(name, rule, const Operand& x, const Axes& axes, KeepDims keep) \
  template <class X>                                                                   \
    requires detail::Accepts<detail::signatures::name, X>                              \
  auto name(X&& x, const Axes& axes = all_axes, KeepDims keep = KeepDims(false)) {     \
    return detail::Result<detail::signatures::name, X>(                                \
        detail::untyped::name(std::forward<X>(x), axes, keep));                        \
  }

#define KILN_SPREAD(name)                                                                          \
  KILN_DECLARE_FUNCTION(name, spread, const Operand& x, const Axes& axes, VarianceOptions options, \
                        KeepDims keep)                                                             \
  template <detail::ArrayLike X>                                                                   \
  auto name(X&& x, const Axes& axes = all_axes, VarianceOptions options = {},                      \
            KeepDims keep = KeepDims(false)) {                                                     \
    return detail::Result<detail::signatures::name, X>(                                            \
        detail::untyped::name(std::forward<X>(x), axes, options, keep));                           \
  }                                                                                                \
  template <detail::ArrayLike X>                                                                   \
  auto name(X&& x, const Axes& axes, KeepDims keep, VarianceOptions options = {}) {                \
    return kiln::name(std::forward<X>(x), axes, options, keep);                                    \
  }

// Bool and signed integers give int64, and unsigned ones uint64. Of no elements, 0 and 1.
KILN_REDUCTION(sum, accumulation)
KILN_REDUCTION(prod, accumulation)

#define KILN_IN_TYPE(name)                                                              \
  template <detail::ArrayLike X>                                                        \
  AnyArray name(X&& x, const Axes& axes, DType type, KeepDims keep = KeepDims(false)) { \
    return kiln::astype(kiln::name(kiln::astype(x, type), axes, keep), type);           \
  }                                                                                     \
  template <detail::Number T, detail::ArrayLike X>                                      \
  Array<T> name(X&& x, const Axes& axes = all_axes, KeepDims keep = KeepDims(false)) {  \
    return kiln::name(x, axes, dtype_of<T>, keep).template as<T>();                     \
  }

// With a type, as `sum<double>(a)` or `sum(a, axes, type)`, the elements are converted to it first,
// and the result has it.
KILN_IN_TYPE(sum)
KILN_IN_TYPE(prod)
#undef KILN_IN_TYPE

// NaN propagates. An empty axis is a `ValueError`.
KILN_REDUCTION(min, real)
KILN_REDUCTION(max, real)

// The int64 position of the first NaN, or else of the first extreme, counted in row-major order
// among the reduced axes. An empty axis is a `ValueError`.
KILN_REDUCTION(argmin, search)
KILN_REDUCTION(argmax, search)

// Nonzero is true. Of no elements, false and true.
KILN_REDUCTION(any, logical)
KILN_REDUCTION(all, logical)

// Integers give float64. Of no elements, NaN.
KILN_REDUCTION(mean, division)

// The variance and its root, with the types of `mean`, except that complex numbers give real ones.
KILN_SPREAD(var)
KILN_SPREAD(stddev)

}  // namespace kiln
