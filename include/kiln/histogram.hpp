// Counts the elements, or adds up their weights, by bin.
//
// These functions start at the call. On a GPU, floating-point weights are added by atomics, so the
// last bits of their sums may differ from run to run.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/detail/declare.hpp"

namespace kiln {

struct BincountOptions {
  /// The fewest bins.
  detail::Integer minlength = 0;
};

/// What a histogram's bins are: `10`, `{10, low, high}`, or a 1-D array of edges.
///
/// A bin holds the values from its left edge up to its right one, which only the last bin includes.
/// Other values, and NaN, are left out.
class Bins {
 public:
  struct Range {
    double low = 0;
    double high = 0;
  };

  /// Equal bins from the least element to the greatest, for which the histogram waits.
  template <detail::Integral T>
  Bins(T count) : count_(detail::Integer(count)) {}
  /// Equal bins over a finite range. An empty range is widened by a half on either side.
  Bins(detail::Integer count, double low, double high) : count_(count), range_({low, high}) {}
  /// The edges must not decrease; the histogram waits to check that.
  template <detail::ArrayLike Edges>
  Bins(Edges&& edges) : edges_(std::forward<Edges>(edges)) {}

  std::int64_t count() const { return count_; }
  const std::optional<Range>& range() const { return range_; }
  const std::optional<AnyArray>& edges() const { return edges_; }

 private:
  std::int64_t count_ = 0;
  std::optional<Range> range_;
  std::optional<AnyArray> edges_;
};

template <class Counts, class Edges>
struct Histogram {
  Counts counts;
  /// One more than there are bins.
  Edges edges;
};

namespace detail::rules {
inline constexpr Rule bin_numbers{Domain::integral, Computation::common, Outcome::position};
inline constexpr Rule bin_edges{Domain::real, Computation::quotient};
inline constexpr Rule bin_weights{Domain::real, Computation::widest_integer};
}  // namespace detail::rules

KILN_DECLARE_FUNCTION(bincount, bin_numbers, const Operand& x, const Operand* weights,
                      BincountOptions options)

namespace detail::signatures {
inline constexpr Signature histogram{"histogram", rules::bin_edges};
inline constexpr Signature weighted_histogram{"histogram", rules::bin_weights};
}  // namespace detail::signatures

namespace detail::untyped {
KILN_API Histogram<Handle, Handle> histogram(const Operand& x, const Bins& bins,
                                             const Operand* weights);
}  // namespace detail::untyped

/// How often each of 0, 1, 2… up to its greatest element occurs in a 1-D array of integers, as
/// int64. It waits for that element. A negative one is a `ValueError`.
template <class X>
  requires detail::Accepts<detail::signatures::bincount, X>
auto bincount(X&& x, BincountOptions options = {}) {
  return detail::Result<detail::signatures::bincount, X>(
      detail::untyped::bincount(std::forward<X>(x), nullptr, options));
}

/// The float64 sums of the real weights that go with each number.
template <class X, detail::ArrayLike Weights>
  requires detail::Accepts<detail::signatures::bincount, X> &&
           detail::ConvertibleTo<Weights, double>
auto bincount(X&& x, Weights&& weights, BincountOptions options = {}) {
  const detail::Operand operand(std::forward<Weights>(weights));
  return std::conditional_t<detail::Untyped<X, Weights>, AnyArray, Array<double>>(
      detail::untyped::bincount(std::forward<X>(x), &operand, options));
}

/// The int64 counts of a real array of any shape. The edges come back in its type, or in float64
/// for integers; edges that are given are compared before that conversion.
template <class X>
  requires detail::Accepts<detail::signatures::histogram, X>
auto histogram(X&& x, const Bins& bins = 10) {
  using Edges = detail::Result<detail::signatures::histogram, X>;
  auto [counts, edges] = detail::untyped::histogram(std::forward<X>(x), bins, nullptr);
  return Histogram<Array<std::int64_t>, Edges>{Array<std::int64_t>(std::move(counts)),
                                               Edges(std::move(edges))};
}

/// The same with real weights of that shape, whose sums have the type that `sum` would give them.
template <class X, class Weights>
  requires detail::Accepts<detail::signatures::histogram, X> &&
           detail::Accepts<detail::signatures::weighted_histogram, Weights>
auto histogram(X&& x, const Bins& bins, Weights&& weights) {
  using Sums = detail::Result<detail::signatures::weighted_histogram, Weights>;
  using Edges = detail::Result<detail::signatures::histogram, X>;
  const detail::Operand operand(std::forward<Weights>(weights));
  auto [sums, edges] = detail::untyped::histogram(std::forward<X>(x), bins, &operand);
  return Histogram<Sums, Edges>{Sums(std::move(sums)), Edges(std::move(edges))};
}

}  // namespace kiln
