// The functions that take or give several arrays.
//
// A list is written in braces, as `stack({a, b})`, or is any range of arrays. Arrays of several
// types meet in `result_type`, and give an `AnyArray`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/index.hpp"

namespace kiln {

/// Which of a grid's first two axes follows the first array: `xy` the columns, `ij` the rows.
enum class GridIndexing : std::uint8_t { xy, ij };

namespace detail {

using Handles = std::vector<Handle>;

namespace untyped {

KILN_API Handle concat(Handles arrays, OptionalInteger axis);
KILN_API Handle stack(Handles arrays, Integer axis);
KILN_API Handles unstack(const Handle& x, Integer axis);
KILN_API Handles broadcast_arrays(Handles arrays);
KILN_API Handles meshgrid(Handles arrays, GridIndexing indexing);

}  // namespace untyped

template <class List>
using ArrayIn = std::remove_cvref_t<decltype(*std::begin(std::declval<const List&>()))>;

template <class List>
concept ArrayList = ArrayLike<ArrayIn<List>>;

template <class List>
Handles handles_in(const List& arrays) {
  Handles handles;
  for (const auto& array : arrays) handles.insert(handles.end(), array.handle());
  return handles;
}

template <class A>
std::vector<A> arrays_from(Handles handles) {
  std::vector<A> arrays;
  arrays.reserve(handles.size());
  for (Handle& handle : handles) arrays.emplace_back(std::move(handle));
  return arrays;
}

}  // namespace detail

/// Joins arrays along an axis, in which alone their shapes may differ. With `{}` for the axis, they
/// are flattened first. The result is a copy, which is lazy for up to 32 arrays.
template <detail::ArrayList List>
auto concat(const List& arrays, detail::OptionalInteger axis = 0) {
  return detail::ArrayIn<List>(detail::untyped::concat(detail::handles_in(arrays), axis));
}

/// Joins arrays of one shape along a new axis.
template <detail::ArrayList List>
auto stack(const List& arrays, detail::Integer axis = 0) {
  return detail::ArrayIn<List>(detail::untyped::stack(detail::handles_in(arrays), axis));
}

/// Read-only views in the shape to which all broadcast.
template <detail::ArrayList List>
auto broadcast_arrays(const List& arrays) {
  return detail::arrays_from<detail::ArrayIn<List>>(
      detail::untyped::broadcast_arrays(detail::handles_in(arrays)));
}

/// For each 1-D array, a lazy copy that is repeated along the others' axes.
template <detail::ArrayList List>
auto meshgrid(const List& arrays, GridIndexing indexing = GridIndexing::xy) {
  return detail::arrays_from<detail::ArrayIn<List>>(
      detail::untyped::meshgrid(detail::handles_in(arrays), indexing));
}

#define KILN_IN_BRACES(name, Option, initial)                                         \
  template <Element T>                                                                \
  auto name(std::initializer_list<Array<T>> arrays, Option option = initial) {        \
    return kiln::name(std::span(arrays), option);                                     \
  }                                                                                   \
  inline auto name(std::initializer_list<AnyArray> arrays, Option option = initial) { \
    return kiln::name(std::span(arrays), option);                                     \
  }

KILN_IN_BRACES(concat, detail::OptionalInteger, 0)
KILN_IN_BRACES(stack, detail::Integer, 0)
KILN_IN_BRACES(meshgrid, GridIndexing, GridIndexing::xy)

#undef KILN_IN_BRACES

template <Element T>
std::vector<Array<T>> broadcast_arrays(std::initializer_list<Array<T>> arrays) {
  return kiln::broadcast_arrays(std::span(arrays));
}
inline std::vector<AnyArray> broadcast_arrays(std::initializer_list<AnyArray> arrays) {
  return kiln::broadcast_arrays(std::span(arrays));
}

/// The shape to which all broadcast; throws `ShapeError` if there is none.
KILN_API Shape broadcast_shapes(const std::vector<Shape>& shapes);

/// A view for each position along the axis.
template <detail::ArrayLike X>
std::vector<X> unstack(const X& x, detail::Integer axis = 0) {
  return detail::arrays_from<X>(detail::untyped::unstack(x.handle(), axis));
}

}  // namespace kiln
