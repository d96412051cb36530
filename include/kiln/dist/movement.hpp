// Moving elements between ranks. All of these are collective, and give arrays in storage of their
// own, but for `from_local`.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "kiln/axes.hpp"
#include "kiln/dist/array.hpp"
#include "kiln/rearrangement.hpp"

namespace kiln::dist {
namespace detail {

KILN_API AnyArray joined(const kiln::AnyArray& block, const Distribution& distribution);
KILN_API AnyArray scattered(const kiln::AnyArray& whole, std::optional<DType> type, int root,
                            const Distribution& distribution);
KILN_API std::optional<kiln::AnyArray> gathered(const AnyArray& x, int root);
KILN_API AnyArray redistributed(const AnyArray& x, const Partition& partition);
KILN_API AnyArray redistributed(const AnyArray& x, std::optional<std::int64_t> axis);
KILN_API AnyArray rolled(const AnyArray& x, const Shape& shifts, const Axes& axes);

}  // namespace detail

/// The array whose blocks the ranks give, and which shares their elements unless the placement
/// moves them. They may differ in their extent along the split axis alone.
template <detail::Plain Block>
auto from_local(const Block& block, const Distribution& distribution = {}) {
  return detail::typed<detail::Spread<Block>>(detail::joined(block, distribution));
}

/// Splits an array that the root has. Elsewhere `whole` is ignored, and may hold nothing; but there
/// an `AnyArray` cannot stand for structs or unions.
template <detail::Plain Whole>
auto scatter(const Whole& whole, int root = 0, const Distribution& distribution = {}) {
  std::optional<DType> type;
  if constexpr (requires { typename Whole::value_type; })
    type = dtype_of<typename Whole::value_type>;
  return detail::typed<detail::Spread<Whole>>(detail::scattered(whole, type, root, distribution));
}

/// The whole array, on the root alone.
template <detail::Distributed X>
std::optional<detail::Local<X>> gather(const X& x, int root) {
  std::optional<kiln::AnyArray> whole = detail::gathered(x, root);
  if (!whole) return std::nullopt;
  return detail::typed<detail::Local<X>>(std::move(*whole));
}

/// The same values in even blocks along an axis, which may be the present one; or `replicated`.
template <detail::Distributed X>
X redistribute(const X& x, std::optional<std::int64_t> axis) {
  return detail::typed<X>(detail::redistributed(x, axis));
}

/// The same values in any partition of their shape and communicator, such as another array's.
template <detail::Distributed X>
X redistribute(const X& x, const Partition& partition) {
  return detail::typed<X>(detail::redistributed(x, partition));
}

/// The whole array on every rank, as a replicated array.
template <detail::Distributed X>
X replicate(const X& x) {
  return dist::redistribute(x, replicated);
}

/// The whole array on every rank, as a plain one.
template <detail::Distributed X>
detail::Local<X> gather(const X& x) {
  return dist::replicate(x).local();
}

/// As kiln's, but a split array of several axes needs the axes named. It is lazy, and collective
/// only if the split axis is among them: then what crosses to another rank is sent at the call.
template <detail::Distributed X>
X roll(const X& x, const Shape& shifts, const Axes& axes = all_axes) {
  return detail::typed<X>(detail::rolled(x, shifts, axes));
}

template <detail::Distributed X, std::integral Shift>
X roll(const X& x, Shift shift, const Axes& axes = all_axes) {
  return dist::roll(x, Shape{shift}, axes);
}

}  // namespace kiln::dist

namespace kiln {
using dist::roll;
}
