// Sorting along an axis, and the statistics that depend on order.
//
// Every sort is stable, in either direction. NaN comes last in both, -0 equals +0, and elements
// keep their bits. These functions take every real type, and start at the call. `sort`, `argsort`
// and `top_k` treat rank 0 as one element.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "kiln/detail/declare.hpp"
#include "kiln/reduction.hpp"

namespace kiln {

struct SortOptions {
  bool descending = false;
  /// `false` would allow equal elements to change places, but they never do.
  bool stable = true;
};

struct TopKOptions {
  /// `false` picks the smallest.
  bool largest = true;
};

/// Elements, as an `A`, and their positions along an axis.
template <class A>
struct TopK {
  A values;
  Array<std::int64_t> indices;
};

/// What a quantile is when it falls between two elements, under NumPy's names.
enum class QuantileMethod : std::uint8_t { linear, lower, higher, nearest, midpoint };

struct QuantileOptions {
  QuantileMethod method = QuantileMethod::linear;
};

/// One number from 0 to 1, or a list of them.
class Fractions {
 public:
  Fractions(double fraction) : list_{fraction}, single_(true) {}
  Fractions(std::initializer_list<double> fractions) : list_(fractions) {}
  Fractions(std::vector<double> fractions) : list_(std::move(fractions)) {}

  bool is_single() const { return single_; }
  const std::vector<double>& list() const { return list_; }

 private:
  std::vector<double> list_;
  bool single_ = false;
};

namespace detail::rules {
inline constexpr Rule order_statistic{Domain::real, Computation::quotient};
}  // namespace detail::rules

KILN_DECLARE_FUNCTION(sort, real, const Operand& x, Integer axis, SortOptions options)
KILN_DECLARE_FUNCTION(argsort, search, const Operand& x, Integer axis, SortOptions options)
KILN_DECLARE_FUNCTION(median, order_statistic, const Operand& x, const Axes& axes, KeepDims keep)
KILN_DECLARE_FUNCTION(quantile, order_statistic, const Operand& x, const Fractions& fractions,
                      const Axes& axes, QuantileOptions options, KeepDims keep)

namespace detail::signatures {
inline constexpr Signature top_k{"top_k", rules::real};
}  // namespace detail::signatures

namespace detail::untyped {
KILN_API TopK<Handle> top_k(const Operand& x, Integer k, Integer axis, TopKOptions options);
}  // namespace detail::untyped

/// A sorted copy.
template <class X>
  requires detail::Accepts<detail::signatures::sort, X>
auto sort(X&& x, detail::Integer axis = -1, SortOptions options = {}) {
  return std::remove_cvref_t<X>(detail::untyped::sort(std::forward<X>(x), axis, options));
}

template <class X>
  requires detail::Accepts<detail::signatures::sort, X>
auto sort(X&& x, SortOptions options) {
  return kiln::sort(std::forward<X>(x), -1, options);
}

/// The int64 positions along the axis from which `sort` takes its elements.
template <class X>
  requires detail::Accepts<detail::signatures::argsort, X>
auto argsort(X&& x, detail::Integer axis = -1, SortOptions options = {}) {
  return detail::Result<detail::signatures::argsort, X>(
      detail::untyped::argsort(std::forward<X>(x), axis, options));
}

template <class X>
  requires detail::Accepts<detail::signatures::argsort, X>
auto argsort(X&& x, SortOptions options) {
  return kiln::argsort(std::forward<X>(x), -1, options);
}

/// The first `k` results of `sort` and `argsort`, descending by default. So of equal elements the
/// earliest is picked, and NaN only when nothing else is left.
template <class X>
  requires detail::Accepts<detail::signatures::top_k, X>
auto top_k(X&& x, detail::Integer k, detail::Integer axis = -1, TopKOptions options = {}) {
  using Values = std::remove_cvref_t<X>;
  auto [values, indices] = detail::untyped::top_k(std::forward<X>(x), k, axis, options);
  return TopK<Values>{Values(std::move(values)), std::move(indices)};
}

/// The middle element, or the mean of the middle two. Integers give float64. It is NaN if any
/// element is, or if there are none.
template <class X>
  requires detail::Accepts<detail::signatures::median, X>
auto median(X&& x, const Axes& axes = all_axes, KeepDims keep = KeepDims(false)) {
  return detail::Result<detail::signatures::median, X>(
      detail::untyped::median(std::forward<X>(x), axes, keep));
}

/// The value that lies a fraction of the way through the sorted elements; types and NaN are as for
/// `median`. A list of fractions gives the result a new first axis.
template <class X>
  requires detail::Accepts<detail::signatures::quantile, X>
auto quantile(X&& x, const Fractions& fractions, const Axes& axes = all_axes,
              QuantileOptions options = {}, KeepDims keep = KeepDims(false)) {
  return detail::Result<detail::signatures::quantile, X>(
      detail::untyped::quantile(std::forward<X>(x), fractions, axes, options, keep));
}

template <class X>
  requires detail::Accepts<detail::signatures::quantile, X>
auto quantile(X&& x, const Fractions& fractions, const Axes& axes, KeepDims keep,
              QuantileOptions options = {}) {
  return kiln::quantile(std::forward<X>(x), fractions, axes, options, keep);
}

}  // namespace kiln
