// Other shapes, orders and types for an array's elements.
//
// Unless it says otherwise, a function gives a view: writing to it writes to its operand.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"

namespace kiln {

struct ReshapeOptions {
  /// `true` always copies. `false` never does, and throws `ShapeError` where there is no view.
  std::optional<bool> copy = std::nullopt;
};

namespace detail::untyped {

KILN_API Handle reshape(const Operand& x, const Shape& shape, ReshapeOptions options = {});
KILN_API Handle permute_dims(const Operand& x, const Axes& axes);
KILN_API Handle transpose(const Operand& x);
KILN_API Handle matrix_transpose(const Operand& x);
KILN_API Handle moveaxis(const Operand& x, const Axes& source, const Axes& destination);
KILN_API Handle broadcast_to(const Operand& x, const Shape& shape);
KILN_API Handle expand_dims(const Operand& x, const Axes& axes);
KILN_API Handle squeeze(const Operand& x, const Axes& axes);
KILN_API Handle flip(const Operand& x, const Axes& axes);
KILN_API Handle reinterpret(const Operand& x, DType type);
KILN_API Handle reinterpret(const Operand& x, DType type, const Shape& shape);
KILN_API Handle astype(const Operand& x, DType type);

}  // namespace detail::untyped

/// The elements in row-major order, in another shape, of which one extent may be -1. A view where
/// the strides allow one, and else a copy.
template <detail::ArrayLike X>
auto reshape(X&& x, const Shape& shape, ReshapeOptions options = {}) {
  return std::remove_cvref_t<X>(detail::untyped::reshape(std::forward<X>(x), shape, options));
}

/// Axis `k` of the result is axis `axes[k]` of `x`.
template <detail::ArrayLike X>
auto permute_dims(X&& x, const Axes& axes) {
  return std::remove_cvref_t<X>(detail::untyped::permute_dims(std::forward<X>(x), axes));
}

/// Reverses the order of the axes.
template <detail::ArrayLike X>
auto transpose(X&& x) {
  return std::remove_cvref_t<X>(detail::untyped::transpose(std::forward<X>(x)));
}

/// Swaps the last two axes.
template <detail::ArrayLike X>
auto matrix_transpose(X&& x) {
  return std::remove_cvref_t<X>(detail::untyped::matrix_transpose(std::forward<X>(x)));
}

/// Moves axes to new positions; the others keep their order.
template <detail::ArrayLike X>
auto moveaxis(X&& x, const Axes& source, const Axes& destination) {
  return std::remove_cvref_t<X>(detail::untyped::moveaxis(std::forward<X>(x), source, destination));
}

/// The view is read-only, as are views of it.
template <detail::ArrayLike X>
auto broadcast_to(X&& x, const Shape& shape) {
  return std::remove_cvref_t<X>(detail::untyped::broadcast_to(std::forward<X>(x), shape));
}

/// Inserts axes of extent 1, at these positions of the result.
template <detail::ArrayLike X>
auto expand_dims(X&& x, const Axes& axes = 0) {
  return std::remove_cvref_t<X>(detail::untyped::expand_dims(std::forward<X>(x), axes));
}

/// Removes these axes, which must have extent 1; by default, all that have.
template <detail::ArrayLike X>
auto squeeze(X&& x, const Axes& axes = all_axes) {
  return std::remove_cvref_t<X>(detail::untyped::squeeze(std::forward<X>(x), axes));
}

/// Reverses the order of the elements along these axes.
template <detail::ArrayLike X>
auto flip(X&& x, const Axes& axes = all_axes) {
  return std::remove_cvref_t<X>(detail::untyped::flip(std::forward<X>(x), axes));
}

/// The same bytes as `T`s. Another element size changes the last axis, which must be contiguous.
template <Element T, detail::ArrayLike X>
Array<T> reinterpret(X&& x) {
  return Array<T>(detail::untyped::reinterpret(std::forward<X>(x), dtype_of<T>));
}

/// The same bytes in row-major order, as `T`s in this shape, of which one extent may be -1. It
/// never copies, and throws `ShapeError` where the strides allow no view.
template <Element T, detail::ArrayLike X>
Array<T> reinterpret(X&& x, const Shape& shape) {
  return Array<T>(detail::untyped::reinterpret(std::forward<X>(x), dtype_of<T>, shape));
}

template <detail::ArrayLike X>
AnyArray reinterpret(X&& x, DType type) {
  return AnyArray(detail::untyped::reinterpret(std::forward<X>(x), type));
}

template <detail::ArrayLike X>
AnyArray reinterpret(X&& x, DType type, const Shape& shape) {
  return AnyArray(detail::untyped::reinterpret(std::forward<X>(x), type, shape));
}

/// A lazy converted copy, never a view. Integers wrap; floats that become integers are truncated
/// and saturate, and NaN gives 0. Complex numbers convert only to complex types and to bool.
template <Element T, detail::ArrayLike X>
  requires detail::ConvertibleTo<X, T>
Array<T> astype(X&& x) {
  return Array<T>(detail::untyped::astype(std::forward<X>(x), dtype_of<T>));
}

template <detail::ArrayLike X>
AnyArray astype(X&& x, DType type) {
  return AnyArray(detail::untyped::astype(std::forward<X>(x), type));
}

}  // namespace kiln
