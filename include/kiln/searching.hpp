// Finds the elements that are not zero, and the places of values in a sorted array.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "kiln/detail/declare.hpp"
#include "kiln/reduction.hpp"

namespace kiln {

/// Whether a value goes before or after those that equal it.
enum class SearchSide : std::uint8_t { left, right };

struct SearchOptions {
  SearchSide side = SearchSide::left;
  /// For an array that is not sorted, the integer indices that sort it.
  std::optional<AnyArray> sorter = std::nullopt;
};

namespace detail::rules {
inline constexpr Rule counting{Domain::all, Computation::boolean, Outcome::position};
}  // namespace detail::rules

KILN_DECLARE_FUNCTION(count_nonzero, counting, const Operand& x, const Axes& axes, KeepDims keep)
KILN_DECLARE_FUNCTION(searchsorted, search, const Operand& sorted, const Operand& values,
                      const SearchOptions& options)

namespace detail::signatures {
inline constexpr Signature nonzero{"nonzero", rules::counting};
}  // namespace detail::signatures

namespace detail::untyped {
KILN_API std::vector<Array<std::int64_t>> nonzero(const Operand& x);
}  // namespace detail::untyped

/// For each axis, the indices of the elements that are not zero, in row-major order. It waits for
/// their number. Rank 0 is a `ShapeError`.
template <class X>
  requires detail::Accepts<detail::signatures::nonzero, X>
std::vector<Array<std::int64_t>> nonzero(X&& x) {
  return detail::untyped::nonzero(std::forward<X>(x));
}

/// A lazy reduction that gives int64.
template <class X>
  requires detail::Accepts<detail::signatures::count_nonzero, X>
auto count_nonzero(X&& x, const Axes& axes = all_axes, KeepDims keep = KeepDims(false)) {
  return detail::Result<detail::signatures::count_nonzero, X>(
      detail::untyped::count_nonzero(std::forward<X>(x), axes, keep));
}

/// For each value, the int64 index at which inserting it would keep a 1-D array in `sort`'s
/// ascending order. `values` is an array of any shape, or a scalar. It is lazy, and fuses.
template <detail::ArrayLike Sorted, class Values>
  requires detail::Accepts<detail::signatures::searchsorted, Sorted, Values>
auto searchsorted(Sorted&& sorted, Values&& values, const SearchOptions& options = {}) {
  return detail::Result<detail::signatures::searchsorted, Sorted, Values>(
      detail::untyped::searchsorted(std::forward<Sorted>(sorted), std::forward<Values>(values),
                                    options));
}

}  // namespace kiln
