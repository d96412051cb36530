// Starting, awaiting and inspecting the work behind lazy arrays. None of this is required.
#pragma once

#include <array>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kiln/array.hpp"

namespace kiln {
namespace detail {

template <class Range>
concept ArrayRange = ArrayLike<decltype(*std::begin(std::declval<Range&>()))>;

/// A range may make its arrays as it is read, so they are kept for the call.
template <class Range>
std::vector<Handle> handles_of(Range& arrays) {
  std::vector<Handle> handles;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): a range need not know its size.
  for (const auto& array : arrays) handles.push_back(array.handle());
  return handles;
}

namespace untyped {

KILN_API void eval(std::span<const Handle* const> arrays);
KILN_API void eval(std::span<const Handle> arrays);
KILN_API std::string explain(std::span<const Handle* const> arrays);
KILN_API std::string explain(std::span<const Handle> arrays);

}  // namespace untyped
}  // namespace detail

/// Starts to compute the arrays, together, so that they may share kernels. It does not wait.
template <detail::ArrayLike... Arrays>
void eval(const Arrays&... arrays) {
  detail::untyped::eval(std::array<const detail::Handle*, sizeof...(Arrays)>{&arrays.handle()...});
}

template <detail::ArrayRange Range = std::initializer_list<AnyArray>>
void eval(Range&& arrays) {
  detail::untyped::eval(detail::handles_of(arrays));
}

/// Waits for all the work that has been started, on every device. Lazy arrays stay lazy.
KILN_API void synchronize();

/// Computes the array and whatever still reads its storage, and waits for all of that.
KILN_API void synchronize(const AnyArray& array);

/// The kernels that `eval` would launch, with the bytes that they move and their source.
template <detail::ArrayLike... Arrays>
std::string explain(const Arrays&... arrays) {
  return detail::untyped::explain(
      std::array<const detail::Handle*, sizeof...(Arrays)>{&arrays.handle()...});
}

template <detail::ArrayRange Range = std::initializer_list<AnyArray>>
std::string explain(Range&& arrays) {
  return detail::untyped::explain(detail::handles_of(arrays));
}

}  // namespace kiln
