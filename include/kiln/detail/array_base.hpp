// The members that every array has, whatever its class.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/detail/export.hpp"
#include "kiln/detail/handle.hpp"
#include "kiln/device.hpp"
#include "kiln/dtype.hpp"
#include "kiln/placement.hpp"
#include "kiln/shape.hpp"

namespace kiln::detail {

class KILN_API ArrayBase {
 public:
  const Shape& shape() const&;
  Shape shape() const&& { return shape(); }
  int ndim() const;
  /// The number of elements.
  std::int64_t size() const;
  DType dtype() const;
  /// In bytes; they may be negative, or zero along a broadcast axis.
  Strides strides() const;
  Device device() const;
  /// The size of the elements, which for a view is not the size of its storage.
  std::int64_t nbytes() const;
  /// Whether the elements have been computed, or at least their kernels launched.
  bool is_ready() const;

  /// Copies the elements, in row-major order, to exactly `nbytes()` bytes on the host.
  void to_bytes(std::span<std::byte> destination) const;

  /// For kiln's own use.
  const Handle& handle() const& noexcept { return handle_; }
  Handle&& handle() && noexcept { return std::move(handle_); }

 protected:
  ArrayBase() = default;
  explicit ArrayBase(Handle&& handle) noexcept : handle_(std::move(handle)) {}
  ArrayBase(const ArrayBase&) = default;
  ArrayBase(ArrayBase&&) = default;
  ArrayBase& operator=(const ArrayBase&) = default;
  ArrayBase& operator=(ArrayBase&&) = default;
  ~ArrayBase() = default;

  template <Element T>
  T read_item() const {
    T value{};
    read_item(dtype_of<T>, &value);
    return value;
  }

  template <Element T>
  std::vector<T> read_vector() const {
    const std::size_t count = count_elements_of(dtype_of<T>);
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(count);
    to_bytes(std::as_writable_bytes(std::span(values)));
    if constexpr (std::is_same_v<T, bool>) {
      return std::vector<bool>(values.begin(), values.end());
    } else {
      return values;
    }
  }

 private:
  void read_item(DType type, void* destination) const;
  std::size_t count_elements_of(DType type) const;

  Handle handle_;
};

}  // namespace kiln::detail
