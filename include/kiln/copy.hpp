// Copies elements into arrays and host memory that exist already. The destination comes first.
//
// The two sides may be strided, may overlap and may be on different devices; only the elements
// named are written. Host memory is finished with when the call returns. A copy between arrays is
// queued on the current stream, so one to or from `Memory::host` is an asynchronous transfer.
#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"

namespace kiln {
namespace detail {

/// Elements in the host's memory, without their C++ type.
struct HostLayout {
  const void* data = nullptr;
  DType type = DType::bool_;
  Shape shape;
  Strides strides;
};

namespace untyped {

/// Empty strides are made row-major. `count` is the size of the range, if it is known.
KILN_API HostLayout host_view(const char* operation, HostLayout given, std::int64_t count = -1);
KILN_API HostLayout index(const HostLayout& view, std::span<const Index> indices);

}  // namespace untyped

/// What a contiguous range holds, `const` included.
template <class Range>
using RangeElement = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

template <class Range>
concept ElementRange = Element<std::remove_const_t<RangeElement<Range>>> &&
                       requires(Range& range) { std::size(range); };

}  // namespace detail

/// A shape and strides for memory of the host, which it does not own. `T` may be `const`.
template <class T>
class HostView {
 public:
  /// For kiln's own use, as is `internal`.
  explicit HostView(detail::HostLayout layout) : layout_(std::move(layout)) {}
  const detail::HostLayout& internal() const { return layout_; }

  /// The element whose indices are all 0.
  T* data() const { return static_cast<T*>(const_cast<void*>(layout_.data)); }
  const Shape& shape() const { return layout_.shape; }
  /// In bytes.
  const Strides& strides() const { return layout_.strides; }

  /// A part of it, chosen as an array's views are.
  template <detail::IndexLike... Indices>
  HostView operator()(const Indices&... indices) const {
    const std::array<detail::Index, sizeof...(Indices)> list{detail::Index(indices)...};
    return HostView(detail::untyped::index(layout_, list));
  }

 private:
  detail::HostLayout layout_;
};

/// `data` is the element whose indices are all 0. Strides are in bytes, may be negative, and are
/// row-major if left out.
template <class T>
  requires Element<std::remove_const_t<T>>
HostView<T> host_view(T* data, const Shape& shape, const Strides& strides = {}) {
  return HostView<T>(detail::untyped::host_view(
      "host_view", {data, dtype_of<std::remove_const_t<T>>, shape, strides}));
}

/// All of a contiguous range, in row-major order.
template <detail::ElementRange Range>
  requires(!std::is_array_v<std::remove_reference_t<Range>>)
HostView<detail::RangeElement<Range>> host_view(Range&& range, const Shape& shape) {
  using T = detail::RangeElement<Range>;
  return HostView<T>(detail::untyped::host_view(
      "host_view", {std::data(range), dtype_of<std::remove_const_t<T>>, shape},
      static_cast<std::int64_t>(std::size(range))));
}

/// Lets `copy` convert the elements, as `astype` does.
struct Converting {
  explicit Converting() = default;
};
inline constexpr Converting converting{};

namespace detail {

template <class T>
inline constexpr bool is_host_view = false;
template <class T>
inline constexpr bool is_host_view<HostView<T>> = true;

template <class T>
concept CopySource = ArrayLike<T> || is_host_view<std::remove_cvref_t<T>> || ElementRange<T>;

template <class T>
concept CopyDestination = CopySource<T> && (ArrayLike<T> || !std::is_const_v<RangeElement<T>>);

/// Refers to an argument of `copy`.
struct CopySide {
  template <ArrayLike A>
  CopySide(A&& elements) : array(std::forward<A>(elements)) {}
  template <class T>
  CopySide(const HostView<T>& view) : host(view.internal()) {}
  template <ElementRange Range>
  CopySide(Range&& range)
      : host{std::data(range), dtype_of<std::remove_const_t<RangeElement<Range>>>,
             Shape{std::size(range)}, Strides{sizeof(RangeElement<Range>)}},
        is_range(true) {}

  Operand array = Scalar();  ///< No array, for the host's memory.
  HostLayout host;
  bool is_range = false;
};

namespace untyped {

KILN_API void copy(const CopySide& destination, const CopySide& source, bool converts);
KILN_API void copy(const CopySide& destination, std::int64_t destination_offset,
                   const CopySide& source, std::int64_t source_offset, std::int64_t count,
                   bool converts);

}  // namespace untyped
}  // namespace detail

/// Each side is an array, a `HostView` or a contiguous range. They have one element type and one
/// shape, though a range needs only the right size, and is taken in row-major order.
template <detail::CopyDestination Destination, detail::CopySource Source>
void copy(Destination&& destination, Source&& source) {
  detail::untyped::copy(destination, std::forward<Source>(source), false);
}

template <detail::CopyDestination Destination, detail::CopySource Source>
  requires(!std::is_same_v<std::remove_cvref_t<Destination>, std::remove_cvref_t<Source>>)
void copy(Destination&& destination, Source&& source, Converting /*tag*/) {
  detail::untyped::copy(destination, std::forward<Source>(source), true);
}

// Two sides of one class would match `std::copy` as well, unless these are more specialised.
template <class Side>
  requires detail::CopyDestination<Side&>
void copy(Side& destination, const Side& source, Converting /*tag*/) {
  detail::untyped::copy(destination, source, true);
}
template <class Side>
  requires detail::CopyDestination<const Side&>
void copy(const Side& destination, const Side& source, Converting /*tag*/) {
  detail::untyped::copy(destination, source, true);
}

/// Copies `count` elements between positions in row-major order, whatever the two shapes. A range
/// that leaves either side throws `IndexError`.
template <detail::CopyDestination Destination, detail::CopySource Source>
void copy(Destination&& destination, detail::Integer destination_offset, Source&& source,
          detail::Integer source_offset, detail::Integer count) {
  detail::untyped::copy(destination, destination_offset, std::forward<Source>(source),
                        source_offset, count, false);
}

template <detail::CopyDestination Destination, detail::CopySource Source>
void copy(Destination&& destination, detail::Integer destination_offset, Source&& source,
          detail::Integer source_offset, detail::Integer count, Converting /*tag*/) {
  detail::untyped::copy(destination, destination_offset, std::forward<Source>(source),
                        source_offset, count, true);
}

}  // namespace kiln
