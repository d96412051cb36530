// Arrays as traced code sees them, and atomic operations on their elements.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kiln/value.hpp"

namespace kiln {
namespace detail {

/// Indices are integers of any type, from 0 up to the extent; none counts from the end.
template <class Item>
class TracedArray {
 public:
  using value_type = typename Item::value_type;

  /// For kiln's own use.
  explicit TracedArray(Traced view) : view_(view) {}

  /// It is compiled in, so plain C++ may use it.
  int ndim() const { return tracing::rank(view_); }
  Value<std::int64_t> size() const { return Value<std::int64_t>(tracing::size(view_)); }
  /// The extent of one axis. Negative axes count from the last.
  Value<std::int64_t> shape(int axis) const {
    return Value<std::int64_t>(tracing::extent(view_, axis));
  }

  /// By position in row-major order, whatever the rank and strides.
  template <IndexValue Position>
  Item operator[](const Position& position) const {
    return Item(tracing::locate_position(view_, position));
  }

  /// By one index for each axis.
  template <IndexValue... Indices>
  Item operator()(const Indices&... indices) const {
    return Item(tracing::locate(view_, {indices...}));
  }

 private:
  Traced view_;
};

template <class T>
concept AtomicInteger = required(is_integer(static_dtype<T>) && sizeof(T) >= 4,
                                 "this atomic takes integers of 32 or 64 bits");

template <class T>
concept AtomicNumber = required(std::is_arithmetic_v<T> && sizeof(T) >= 4,
                                "atomics take integers and floats of 32 or 64 bits");

}  // namespace detail

/// An array that is only read: a kernel's parameter, or one that a lambda captures.
template <Element T>
class In : public detail::TracedArray<InElement<T>> {
 public:
  using detail::TracedArray<InElement<T>>::TracedArray;

  /// Lets the lambda of a `map` or a `kernel` read an array at positions that it computes. In a
  /// `map`, one that is out of range throws `IndexError` by the first read of the result. A kernel
  /// keeps the array, and reads what it holds at each launch.
  explicit In(const Array<T>& captured) : In(detail::tracing::table(captured.handle())) {}
};

/// A kernel's parameter that is only written. Elements that it leaves alone keep their values.
template <Element T>
class Out : public detail::TracedArray<OutElement<T>> {
 public:
  using detail::TracedArray<OutElement<T>>::TracedArray;
};

/// A kernel's parameter that is read and written.
template <Element T>
class InOut : public detail::TracedArray<ElementReference<T>> {
 public:
  using detail::TracedArray<ElementReference<T>>::TracedArray;
};

/// Fast, uninitialised memory that the items of one group share: `Local<float> tile(16, 16)`. As a
/// kernel's parameter, it is 1-D, and the launch gives its size.
template <Element T>
class Local : public detail::TracedArray<ElementReference<T>> {
 public:
  using detail::TracedArray<ElementReference<T>>::TracedArray;

  template <detail::Integral... Extents>
    requires(sizeof...(Extents) > 0)
  explicit Local(Extents... extents)
      : Local(detail::tracing::local_array(dtype_of<T>, {extents...})) {}
};

/// A small uninitialised array of one item's own, in a kernel. Where the indices are C++ numbers, a
/// `std::array` of `Var`s is faster.
template <Element T>
class Private : public detail::TracedArray<ElementReference<T>> {
 public:
  template <detail::Integral... Extents>
    requires(sizeof...(Extents) > 0)
  explicit Private(Extents... extents)
      : detail::TracedArray<ElementReference<T>>(
            detail::tracing::private_array(dtype_of<T>, {extents...})) {}
};

// Each changes an element of an `InOut` or a `Local` in one step, and returns what it held. They
// order no other access to memory.

#define KILN_ATOMIC(name, Constraint, combination)                                       \
  template <detail::Constraint T, detail::Gives<T> X>                                    \
  Value<T> name(const ElementReference<T>& element, const X& x) {                        \
    return Value<T>(                                                                     \
        detail::tracing::atomic(detail::Combination::combination, element.target(), x)); \
  }

/// The order of floating-point additions, and so their rounding, may differ between runs.
KILN_ATOMIC(atomic_add, AtomicNumber, add)
/// NaN propagates, as in `minimum` and `maximum`.
KILN_ATOMIC(atomic_min, AtomicNumber, minimum)
KILN_ATOMIC(atomic_max, AtomicNumber, maximum)
KILN_ATOMIC(atomic_and, AtomicInteger, bit_and)
KILN_ATOMIC(atomic_or, AtomicInteger, bit_or)
KILN_ATOMIC(atomic_xor, AtomicInteger, bit_xor)

#undef KILN_ATOMIC

/// Writes `x`, and returns what the element held.
template <detail::AtomicNumber T, detail::Gives<T> X>
Value<T> atomic_exchange(const ElementReference<T>& element, const X& x) {
  return Value<T>(detail::tracing::exchange(element.target(), x));
}

/// Writes `desired` if the element has the bits of `expected`.
template <detail::AtomicNumber T, detail::Gives<T> Expected, detail::Gives<T> Desired>
Value<T> atomic_compare_exchange(const ElementReference<T>& element, const Expected& expected,
                                 const Desired& desired) {
  return Value<T>(detail::tracing::compare_exchange(element.target(), expected, desired));
}

}  // namespace kiln
