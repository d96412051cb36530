// Arrays over memory that others own.
//
// Dropping the last handle to wrapped memory computes whatever still reads it and waits for the
// device, after which its owner may free it. Keep the array in a variable, so that the expressions
// that read it can fuse.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/copy.hpp"
#include "kiln/pointer.hpp"

namespace kiln {

namespace detail {

/// Any function that takes nothing, a `DevicePtr<T>` or a `T*`.
template <class T>
class Deleter {
 public:
  Deleter() = default;
  template <class Function>
    requires(!std::is_same_v<Function, Deleter>) &&
            (std::is_invocable_v<Function&> || std::is_invocable_v<Function&, DevicePtr<T>> ||
             std::is_invocable_v<Function&, T*>)
  Deleter(Function function)
      : call_([shared = std::make_shared<Function>(std::move(function))](DevicePtr<T> pointer) {
          if constexpr (std::is_invocable_v<Function&>) {
            (*shared)();
          } else if constexpr (std::is_invocable_v<Function&, DevicePtr<T>>) {
            (*shared)(pointer);
          } else {
            (*shared)(pointer.get());
          }
        }) {}

  std::function<void()> bound_to(DevicePtr<T> pointer) const {
    if (!call_) return {};
    return [call = call_, pointer] { call(pointer); };
  }

 private:
  std::function<void(DevicePtr<T>)> call_;
};

struct WrapTerms {
  std::function<void()> deleter;
  Placement placement;
  bool is_constant = false;
};

namespace untyped {

KILN_API Handle wrap(Address first, DType type, const Shape& shape, const Strides& strides,
                     const WrapTerms& terms);
KILN_API Handle wrap_buffer(void* buffer, std::int64_t offset, DType type, const Shape& shape,
                            const Strides& strides, const WrapTerms& terms);
KILN_API Handle wrap_host(const HostLayout& view, const WrapTerms& terms);

}  // namespace untyped
}  // namespace detail

template <class T>
struct WrapOptions {
  /// In bytes; row-major if left out. Strides under which elements overlap make a read-only array.
  Strides strides = {};
  /// Takes over the memory. It is called once, with the pointer or with nothing, after the last
  /// handle and the last use; if `wrap` throws, never. It must not throw.
  detail::Deleter<T> deleter = {};
  /// If absent, the one that the pointer belongs to.
  std::optional<Device> device = std::nullopt;
  std::optional<Access> access = std::nullopt;
};

/// An array over a device's memory, whose kind is found from the pointer. That is the element whose
/// indices are all 0; if it points to `const`, nothing can write the array. Throws `ValueError` for
/// a pointer that is misaligned or not the device's, or elements that leave their allocation.
template <class T>
  requires Element<std::remove_const_t<T>>
Array<std::remove_const_t<T>> wrap(DevicePtr<T> first, const Shape& shape,
                                   const std::type_identity_t<WrapOptions<T>>& options = {}) {
  return Array<std::remove_const_t<T>>(detail::untyped::wrap(
      first.internal(), dtype_of<std::remove_const_t<T>>, shape, options.strides,
      {options.deleter.bound_to(first), {options.device, {}, options.access}, std::is_const_v<T>}));
}

inline AnyArray wrap(DevicePtr<void> first, const Shape& shape, DType type,
                     const WrapOptions<void>& options = {}) {
  return AnyArray(detail::untyped::wrap(
      first.internal(), type, shape, options.strides,
      {options.deleter.bound_to(first), {options.device, {}, options.access}}));
}

/// An array over a `cl_mem` of the default device's context, or of `options.device`'s. The offset,
/// in bytes, is that of the element whose indices are all 0. A deleter is given the `cl_mem`.
template <Element T>
Array<T> wrap_buffer(void* buffer, detail::Integer offset, const Shape& shape,
                     const WrapOptions<void>& options = {}) {
  return Array<T>(detail::untyped::wrap_buffer(
      buffer, offset, dtype_of<T>, shape, options.strides,
      {options.deleter.bound_to(DevicePtr<void>(buffer)), {options.device, {}, options.access}}));
}

/// An array over the host's memory, which the device reads and writes itself: directly if it can
/// page it in, and else page-locked until the last handle is dropped. Call `synchronize(array)`
/// before the host touches that memory again.
template <class T>
Array<std::remove_const_t<T>> wrap_host(const HostView<T>& view, const Placement& placement = {}) {
  return Array<std::remove_const_t<T>>(
      detail::untyped::wrap_host(view.internal(), {{}, placement, std::is_const_v<T>}));
}

namespace detail {

template <class T>
inline constexpr bool is_span = false;
template <class T, std::size_t Extent>
inline constexpr bool is_span<std::span<T, Extent>> = true;

/// A contiguous range whose elements outlive the call.
template <class Range>
concept LastingRange =
    ElementRange<Range> && (std::is_lvalue_reference_v<Range> || is_span<std::remove_cv_t<Range>>);

}  // namespace detail

/// Over row-major elements in a span, or in a container that is no temporary.
template <detail::LastingRange Range>
auto wrap_host(Range&& range, const Shape& shape, const Placement& placement = {}) {
  using T = detail::RangeElement<Range>;
  return kiln::wrap_host(
      HostView<T>(detail::untyped::host_view(
          "wrap_host", {std::data(range), dtype_of<std::remove_const_t<T>>, shape},
          static_cast<std::int64_t>(std::size(range)))),
      placement);
}

/// Makes `wrap_host(range, {})` mean rank 0, and not a default placement.
template <detail::LastingRange Range>
auto wrap_host(Range&& range, std::initializer_list<detail::Integer> shape) {
  return kiln::wrap_host(range, Shape(shape));
}

/// An array of rank 1.
template <detail::LastingRange Range>
auto wrap_host(Range&& range, const Placement& placement = {}) {
  return kiln::wrap_host(range, Shape{std::size(range)}, placement);
}

}  // namespace kiln
