// Making arrays from host data, constants and ranges.
//
// Each function takes the element type as a template argument, or else as a `DType`, and then gives
// an `AnyArray`. Constants and ranges are lazy: they own no memory until it is needed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/array.hpp"

namespace kiln {
namespace detail {

/// A number, or a braced list of literals.
struct Literal {
  template <ScalarLike T>
  Literal(T number) : value(number) {}
  Literal(std::initializer_list<Literal> list) : items(list), is_list(true) {}

  Scalar value;
  std::initializer_list<Literal> items;
  bool is_list = false;
};

template <class Range>
struct HostTraits {};
template <class Range>
  requires requires(const Range& range) { *std::data(range), std::size(range); }
struct HostTraits<Range> {
  using Element = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;
};
template <>
struct HostTraits<std::vector<bool>> {
  using Element = bool;
};

template <class Range>
using HostElement = typename HostTraits<Range>::Element;

/// A contiguous range of elements, or a `std::vector<bool>`.
template <class Range>
concept HostRange = Element<HostElement<Range>>;

/// An array of `T`, or by default of the scalar's type.
template <class T, class Value>
using ElementOr = std::conditional_t<std::is_void_v<T>, element_t<scalar_type<Value>()>, T>;

/// An array of `T`, or by default of the model's class.
template <class T, class Model>
struct LikeTraits {
  using Type = Array<T>;
  static std::optional<DType> type() { return dtype_of<T>; }
};
template <class Model>
struct LikeTraits<void, Model> {
  using Type = std::remove_cvref_t<Model>;
  static std::optional<DType> type() { return std::nullopt; }
};
template <class T, class Model>
using Like = typename LikeTraits<T, Model>::Type;

/// What a new array does not take from its model.
struct Unlike {
  std::optional<DType> type = std::nullopt;
  const Shape* shape = nullptr;
};

namespace untyped {

KILN_API Handle from_host(const void* data, std::size_t count, DType type, const Shape& shape,
                          const Placement& placement);
KILN_API Handle full_like(const char* operation, const Operand& model, const Scalar& value,
                          const Placement& placement, const Unlike& unlike = {});
KILN_API Handle empty_like(const Operand& model, const Placement& placement, const Unlike& unlike);

}  // namespace untyped

template <class T, class A>
Like<T, A> filled_like(const char* operation, A&& model, const Scalar& value, const Shape* shape,
                       const Placement& placement) {
  return Like<T, A>(untyped::full_like(operation, std::forward<A>(model), value, placement,
                                       {LikeTraits<T, A>::type(), shape}));
}

}  // namespace detail

// Host data. It is copied before the call returns.

/// From nested lists, as `array({{1, 2}, {3, 4}}, DType::int8)`.
KILN_API AnyArray array(const detail::Literal& values, DType type, const Placement& placement = {});

/// From nested lists, as `array<float>({{1, 2}, {3, 4}})`. Every pair of braces is an axis, so a
/// complex element is spelled with its type.
template <detail::Number T>
Array<T> array(const detail::Literal& values, const Placement& placement = {}) {
  return Array<T>(kiln::array(values, dtype_of<T>, placement).handle());
}

/// An array of rank 0.
template <class T = void, detail::ScalarLike Value>
Array<detail::ElementOr<T, Value>> array(Value value, const Placement& placement = {}) {
  return kiln::array<detail::ElementOr<T, Value>>(detail::Literal(value), placement);
}

/// From row-major numbers of any types, each converted as by `full`.
KILN_API AnyArray from_scalars(std::span<const AnyScalar> values, const Shape& shape, DType type,
                               const Placement& placement = {});

/// From the bytes of row-major elements.
KILN_API AnyArray from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType type,
                             const Placement& placement = {});

/// From row-major elements in any contiguous range.
template <detail::HostRange Range>
auto from_host(const Range& values, const Shape& shape, const Placement& placement = {}) {
  if constexpr (std::is_same_v<Range, std::vector<bool>>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return Array<bool>(
        detail::untyped::from_host(bytes.data(), bytes.size(), DType::bool_, shape, placement));
  } else {
    using T = detail::HostElement<Range>;
    return Array<T>(detail::untyped::from_host(std::data(values), std::size(values), dtype_of<T>,
                                               shape, placement));
  }
}

/// Makes `from_host(values, {})` mean rank 0, and not a default placement.
template <detail::HostRange Range>
auto from_host(const Range& values, std::initializer_list<detail::Integer> shape) {
  return kiln::from_host(values, Shape(shape));
}

/// An array of rank 1.
template <detail::HostRange Range>
auto from_host(const Range& values, const Placement& placement = {}) {
  return kiln::from_host(values, Shape{std::size(values)}, placement);
}

// Constants.

/// These five are the templates below, for a type that is known only at run time.
KILN_API AnyArray empty(const Shape& shape, DType type, const Placement& placement = {});
KILN_API AnyArray zeros(const Shape& shape, DType type, const Placement& placement = {});
KILN_API AnyArray ones(const Shape& shape, DType type, const Placement& placement = {});
KILN_API AnyArray full(const Shape& shape, const detail::Scalar& value, DType type,
                       const Placement& placement = {});
KILN_API AnyArray eye(detail::Integer rows, detail::Integer columns, detail::Integer diagonal,
                      DType type, const Placement& placement = {});

/// Allocates at once, and leaves the elements uninitialised.
template <Element T>
Array<T> empty(const Shape& shape, const Placement& placement = {}) {
  return Array<T>(kiln::empty(shape, dtype_of<T>, placement).handle());
}

/// Of a struct or a union, every byte is zero.
template <Element T>
Array<T> zeros(const Shape& shape, const Placement& placement = {}) {
  return Array<T>(kiln::zeros(shape, dtype_of<T>, placement).handle());
}

template <detail::Number T>
Array<T> ones(const Shape& shape, const Placement& placement = {}) {
  return Array<T>(kiln::ones(shape, dtype_of<T>, placement).handle());
}

/// The element type is the value's, unless it is given.
template <class T = void, detail::ScalarLike Value>
  requires detail::ConvertibleTo<Value, detail::ElementOr<T, Value>>
Array<detail::ElementOr<T, Value>> full(const Shape& shape, Value value,
                                        const Placement& placement = {}) {
  using U = detail::ElementOr<T, Value>;
  return Array<U>(kiln::full(shape, value, dtype_of<U>, placement).handle());
}

/// Ones where `column - row == diagonal`, and zeros elsewhere.
template <detail::Number T>
Array<T> eye(detail::Integer rows, detail::Integer columns, detail::Integer diagonal,
             const Placement& placement = {}) {
  return Array<T>(kiln::eye(rows, columns, diagonal, dtype_of<T>, placement).handle());
}

template <detail::Number T>
Array<T> eye(detail::Integer rows, detail::Integer columns, const Placement& placement = {}) {
  return kiln::eye<T>(rows, columns, 0, placement);
}

template <detail::Number T>
Array<T> eye(detail::Integer rows, const Placement& placement = {}) {
  return kiln::eye<T>(rows, rows, 0, placement);
}

// Constants like another array: by default with its type, shape, device and kind of memory. Another
// type is given as in `zeros_like<double>(a)`.

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> empty_like(A&& model, const Placement& placement = {}) {
  return detail::Like<T, A>(detail::untyped::empty_like(
      std::forward<A>(model), placement, {detail::LikeTraits<T, A>::type(), nullptr}));
}

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> empty_like(A&& model, const Shape& shape, const Placement& placement = {}) {
  return detail::Like<T, A>(detail::untyped::empty_like(
      std::forward<A>(model), placement, {detail::LikeTraits<T, A>::type(), &shape}));
}

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> zeros_like(A&& model, const Placement& placement = {}) {
  return detail::filled_like<T>("zeros_like", std::forward<A>(model), 0, nullptr, placement);
}

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> zeros_like(A&& model, const Shape& shape, const Placement& placement = {}) {
  return detail::filled_like<T>("zeros_like", std::forward<A>(model), 0, &shape, placement);
}

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> ones_like(A&& model, const Placement& placement = {}) {
  return detail::filled_like<T>("ones_like", std::forward<A>(model), 1, nullptr, placement);
}

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> ones_like(A&& model, const Shape& shape, const Placement& placement = {}) {
  return detail::filled_like<T>("ones_like", std::forward<A>(model), 1, &shape, placement);
}

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> full_like(A&& model, const detail::Scalar& value,
                             const Placement& placement = {}) {
  return detail::filled_like<T>("full_like", std::forward<A>(model), value, nullptr, placement);
}

template <class T = void, detail::ArrayLike A>
detail::Like<T, A> full_like(A&& model, const Shape& shape, const detail::Scalar& value,
                             const Placement& placement = {}) {
  return detail::filled_like<T>("full_like", std::forward<A>(model), value, &shape, placement);
}

// Ranges.

/// Whether `linspace` reaches its stop.
enum class Endpoint : std::uint8_t { included, excluded };

/// These two are the templates below, for a type that is known only at run time.
KILN_API AnyArray arange(const detail::Scalar& start, const detail::Scalar& stop,
                         const detail::Scalar& step, DType type, const Placement& placement = {});
KILN_API AnyArray linspace(const detail::Scalar& start, const detail::Scalar& stop,
                           detail::Integer count, Endpoint endpoint, DType type,
                           const Placement& placement = {});

/// `start`, `start + step`… up to but not including `stop`.
template <detail::Number T>
Array<T> arange(const detail::Scalar& start, const detail::Scalar& stop, const detail::Scalar& step,
                const Placement& placement = {}) {
  return Array<T>(kiln::arange(start, stop, step, dtype_of<T>, placement).handle());
}

template <detail::Number T>
Array<T> arange(const detail::Scalar& start, const detail::Scalar& stop,
                const Placement& placement = {}) {
  return kiln::arange<T>(start, stop, 1, placement);
}

template <detail::Number T>
Array<T> arange(const detail::Scalar& stop, const Placement& placement = {}) {
  return kiln::arange<T>(0, stop, 1, placement);
}

/// `count` evenly spaced values, computed in float64, or in float32 on a device that has no
/// float64. Integers are rounded down.
template <detail::Number T>
Array<T> linspace(const detail::Scalar& start, const detail::Scalar& stop, detail::Integer count,
                  Endpoint endpoint, const Placement& placement = {}) {
  return Array<T>(kiln::linspace(start, stop, count, endpoint, dtype_of<T>, placement).handle());
}

/// The last value is exactly `stop`.
template <detail::Number T>
Array<T> linspace(const detail::Scalar& start, const detail::Scalar& stop, detail::Integer count,
                  const Placement& placement = {}) {
  return kiln::linspace<T>(start, stop, count, Endpoint::included, placement);
}

}  // namespace kiln
