// Other types and orders of axes for a distributed array. Nothing here communicates.
#pragma once

#include <type_traits>
#include <utility>

#include "kiln/axes.hpp"
#include "kiln/dist/array.hpp"
#include "kiln/manipulation.hpp"

namespace kiln::dist {
namespace support {

KILN_API AnyArray permuted(AnyArray x, const Axes& axes);
KILN_API AnyArray transposed(AnyArray x);

}  // namespace support

template <Element T, support::Distributed X>
  requires requires(support::Local<X> x) { kiln::astype<T>(x); }
Array<T> astype(X&& x) {
  const auto convert = [](support::Local<X>&& block) { return kiln::astype<T>(std::move(block)); };
  return support::elementwise("astype", convert, std::forward<X>(x));
}

template <support::Distributed X>
AnyArray astype(X&& x, DType type) {
  const auto convert = [&](kiln::AnyArray block) { return kiln::astype(std::move(block), type); };
  return support::elementwise("astype", convert, std::forward<X>(x));
}

/// A view, in which the split axis has moved with the others.
template <support::Distributed X>
auto permute_dims(X&& x, const Axes& axes) {
  return support::typed<std::remove_cvref_t<X>>(support::permuted(std::forward<X>(x), axes));
}

template <support::Distributed X>
auto transpose(X&& x) {
  return support::typed<std::remove_cvref_t<X>>(support::transposed(std::forward<X>(x)));
}

}  // namespace kiln::dist

namespace kiln {
using dist::astype;
using dist::permute_dims;
using dist::transpose;
}  // namespace kiln
