// The distinct elements of an array, and tests for membership.
//
// Elements are the same if `==` says so: each NaN is distinct, and -0 is +0. The `unique` functions
// flatten their operand, and wait for the number of values. Those are the first of their kind, in
// `sort`'s ascending order; complex ones go by the real part, and then the imaginary.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/detail/declare.hpp"

namespace kiln {

template <class A>
struct UniqueCounts {
  A values;
  Array<std::int64_t> counts;
};

template <class A>
struct UniqueInverse {
  A values;
  /// For each element, where it is among the values. It has the operand's shape.
  Array<std::int64_t> inverse_indices;
};

template <class A>
struct UniqueAll {
  A values;
  /// The row-major position at which each value first occurs.
  Array<std::int64_t> indices;
  Array<std::int64_t> inverse_indices;
  Array<std::int64_t> counts;
};

struct MembershipOptions {
  /// Tests for absence instead.
  bool invert = false;
};

KILN_DECLARE_FUNCTION(unique_values, any_type, const Operand& x)
KILN_DECLARE_FUNCTION(isin, real_predicate, const Operand& elements, const Operand& set,
                      MembershipOptions options)

namespace detail::untyped {
KILN_API UniqueCounts<Handle> unique_counts(const Operand& x);
KILN_API UniqueInverse<Handle> unique_inverse(const Operand& x);
KILN_API UniqueAll<Handle> unique_all(const Operand& x);
}  // namespace detail::untyped

/// The distinct elements, along one axis.
template <class X>
  requires detail::Accepts<detail::signatures::unique_values, X>
auto unique_values(X&& x) {
  return std::remove_cvref_t<X>(detail::untyped::unique_values(std::forward<X>(x)));
}

/// The distinct elements, and how often each occurs.
template <class X>
  requires detail::Accepts<detail::signatures::unique_values, X>
auto unique_counts(X&& x) {
  using Values = std::remove_cvref_t<X>;
  auto [values, counts] = detail::untyped::unique_counts(std::forward<X>(x));
  return UniqueCounts<Values>{Values(std::move(values)), std::move(counts)};
}

/// The distinct elements, and where each element is among them.
template <class X>
  requires detail::Accepts<detail::signatures::unique_values, X>
auto unique_inverse(X&& x) {
  using Values = std::remove_cvref_t<X>;
  auto [values, inverse] = detail::untyped::unique_inverse(std::forward<X>(x));
  return UniqueInverse<Values>{Values(std::move(values)), std::move(inverse)};
}

/// All that the other three give, and where each value first occurs.
template <class X>
  requires detail::Accepts<detail::signatures::unique_values, X>
auto unique_all(X&& x) {
  using Values = std::remove_cvref_t<X>;
  auto [values, indices, inverse, counts] = detail::untyped::unique_all(std::forward<X>(x));
  return UniqueAll<Values>{Values(std::move(values)), std::move(indices), std::move(inverse),
                           std::move(counts)};
}

/// For each element, whether it equals any in `set`, whose shape does not matter. Both are real,
/// and one may be a scalar. The set is sorted at the call; the search is lazy, and fuses.
template <class Elements, class Set>
  requires detail::Accepts<detail::signatures::isin, Elements, Set>
auto isin(Elements&& elements, Set&& set, MembershipOptions options = {}) {
  return detail::Result<detail::signatures::isin, Elements, Set>(
      detail::untyped::isin(std::forward<Elements>(elements), std::forward<Set>(set), options));
}

}  // namespace kiln
