// Running totals and extremes along an axis.
//
// They are called as `cumulative_sum(a, 1)` or `cumulative_sum(a, 1, {.include_initial = true})`,
// and start at the call. A 1-D array needs no axis, and rank 0 counts as one element. Terms are
// combined in order but in blocks, as a sum's are; 16-bit floats accumulate in float32.
#pragma once

#include <optional>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/detail/declare.hpp"
#include "kiln/index.hpp"

namespace kiln {

struct ScanOptions {
  /// Puts the total of no elements first, which lengthens the axis by one.
  bool include_initial = false;
};

#define KILN_RUNNING_TOTAL(name)                                                             \
  KILN_DECLARE_FUNCTION(name, accumulation, const Operand& x, OptionalInteger axis,          \
                        std::optional<DType> type, ScanOptions options)                      \
  template <class X>                                                                         \
    requires detail::Accepts<detail::signatures::name, X>                                    \
  auto name(X&& x, detail::OptionalInteger axis = {}, ScanOptions options = {}) {            \
    return detail::Result<detail::signatures::name, X>(                                      \
        detail::untyped::name(std::forward<X>(x), axis, std::nullopt, options));             \
  }                                                                                          \
  template <detail::Number T, detail::ArrayLike X>                                           \
    requires detail::ConvertibleTo<X, T>                                                     \
  Array<T> name(X&& x, detail::OptionalInteger axis = {}, ScanOptions options = {}) {        \
    return Array<T>(detail::untyped::name(std::forward<X>(x), axis, dtype_of<T>, options));  \
  }                                                                                          \
  template <detail::ArrayLike X>                                                             \
  AnyArray name(X&& x, detail::OptionalInteger axis, DType type, ScanOptions options = {}) { \
    return AnyArray(detail::untyped::name(std::forward<X>(x), axis, type, options));         \
  }

#define KILN_RUNNING_EXTREME(name)                                          \
  KILN_DECLARE_FUNCTION(name, real, const Operand& x, OptionalInteger axis) \
  template <class X>                                                        \
    requires detail::Accepts<detail::signatures::name, X>                   \
  auto name(X&& x, detail::OptionalInteger axis = {}) {                     \
    return detail::Result<detail::signatures::name, X>(                     \
        detail::untyped::name(std::forward<X>(x), axis));                   \
  }

// Bool and signed integers give int64, and unsigned ones uint64. `cumulative_sum<double>(a, 0)` and
// `cumulative_sum(a, 0, DType::float64)` convert the elements first, and give that type.
KILN_RUNNING_TOTAL(cumulative_sum)
KILN_RUNNING_TOTAL(cumulative_prod)

// Everything from a NaN on is NaN.
KILN_RUNNING_EXTREME(cumulative_max)
KILN_RUNNING_EXTREME(cumulative_min)

#undef KILN_RUNNING_EXTREME
#undef KILN_RUNNING_TOTAL

}  // namespace kiln
