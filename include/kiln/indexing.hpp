// Reading and writing the elements that arrays of indices name.
//
// Indices are integers of any type, and negative ones count from the end. Reads are lazy and fuse:
// an index out of range is an `IndexError` when a result that depends on it is read. A write checks
// its indices before it changes anything.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/index.hpp"

namespace kiln {
namespace detail {
namespace untyped {

KILN_API Handle take_at(const Operand& x, const Operand& indices, OptionalInteger axis);
KILN_API Handle take_along_axis(const Operand& x, const Operand& indices, Integer axis);
KILN_API void put_along_axis(const Handle& x, const Operand& indices, const Operand& values,
                             Integer axis);
KILN_API void scatter_add(const Handle& x, const Operand& indices, const Operand& values,
                          Integer axis);

}  // namespace untyped

template <class T>
concept IntegerArray = ArrayLike<T> && (Untyped<T> || is_integer(static_type<T>));

template <class T>
concept WritableArray = ArrayLike<T> && !std::is_const_v<std::remove_reference_t<T>>;

}  // namespace detail

/// Anything that goes between an array's parentheses: an integer, a `slice`, `ellipsis`, `newaxis`,
/// or an array of integers or bools.
class AnyIndex {
 public:
  template <class T>
    requires detail::IndexLike<std::remove_cvref_t<T>> || detail::ArrayLike<T>
  AnyIndex(T&& index)  // NOLINT(bugprone-forwarding-reference-overload): it is constrained.
      : subscript_(std::forward<T>(index)) {}

  /// For kiln's own use.
  const detail::Subscript& internal() const { return subscript_; }

 private:
  detail::Subscript subscript_;
};

/// `x(indices…)`, for any number of indices: a view, or a copy if arrays are among them.
KILN_API AnyArray get_at(const AnyArray& x, std::span<const AnyIndex> indices);

/// `x(indices…) = values`, which are an array or a scalar.
KILN_API void set_at(const AnyArray& x, std::span<const AnyIndex> indices,
                     const detail::Operand& values);

/// The slices of `x` at the indices, whose axes stand in for `axis`. Without an axis, `x` is
/// flattened first.
template <detail::ArrayLike X, detail::IntegerArray Indices>
auto take(X&& x, Indices&& indices, detail::OptionalInteger axis = {}) {
  return std::remove_cvref_t<X>(
      detail::untyped::take_at(std::forward<X>(x), std::forward<Indices>(indices), axis));
}

/// Picks from each row along `axis` by that row's own indices, such as `argsort` gives. The two
/// have one rank, and broadcast along the other axes.
template <detail::ArrayLike X, detail::IntegerArray Indices>
auto take_along_axis(X&& x, Indices&& indices, detail::Integer axis = -1) {
  return std::remove_cvref_t<X>(
      detail::untyped::take_along_axis(std::forward<X>(x), std::forward<Indices>(indices), axis));
}

/// Writes the elements that `take_along_axis` would read. Of repeated indices, the last wins.
template <detail::WritableArray X, detail::IntegerArray Indices, detail::OperandLike Values>
void put_along_axis(X&& x, Indices&& indices, Values&& values, detail::Integer axis = -1) {
  detail::untyped::put_along_axis(x.handle(), std::forward<Indices>(indices),
                                  std::forward<Values>(values), axis);
}

/// Adds to the slices that `take` would read, once for each time that an index appears. The values
/// broadcast to the shape of those. On a GPU, floating-point terms are added in no fixed order.
template <detail::WritableArray X, detail::IntegerArray Indices, detail::OperandLike Values>
void scatter_add(X&& x, Indices&& indices, Values&& values, detail::Integer axis = 0) {
  detail::untyped::scatter_add(x.handle(), std::forward<Indices>(indices),
                               std::forward<Values>(values), axis);
}

}  // namespace kiln
