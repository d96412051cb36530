// Other types and orders of axes for a distributed array. Nothing here communicates.
#pragma once

#include <type_traits>
#include <utility>

#include "kiln/axes.hpp"
#include "kiln/dist/array.hpp"
#include "kiln/manipulation.hpp"

namespace kiln::dist {
namespace detail {

KILN_API AnyArray permuted(AnyArray x, const Axes& axes);
KILN_API AnyArray transposed(AnyArray x);

}  // namespace detail

template <Element T, detail::Distributed X>
  requires requires(detail::Local<X> x) { kiln::astype<T>(x); }
Array<T> astype(X&& x) {
  const auto convert = [](detail::Local<X>&& block) { return kiln::astype<T>(std::move(block)); };
  return detail::elementwise("astype", convert, std::forward<X>(x));
}

template <detail::Distributed X>
AnyArray astype(X&& x, DType type) {
  const auto convert = [&](kiln::AnyArray block) { return kiln::astype(std::move(block), type); };
  return detail::elementwise("astype", convert, std::forward<X>(x));
}

/// A view, in which the split axis has moved with the others.
template <detail::Distributed X>
auto permute_dims(X&& x, const Axes& axes) {
  return detail::typed<std::remove_cvref_t<X>>(detail::permuted(std::forward<X>(x), axes));
}

template <detail::Distributed X>
auto transpose(X&& x) {
  return detail::typed<std::remove_cvref_t<X>>(detail::transposed(std::forward<X>(x)));
}

}  // namespace kiln::dist

namespace kiln {
using dist::astype;
using dist::permute_dims;
using dist::transpose;
}  // namespace kiln
