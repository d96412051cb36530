// The members that every array has, whatever its class.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/detail/export.hpp"
#include "kiln/detail/handle.hpp"
#include "kiln/detail/operand.hpp"
#include "kiln/device.hpp"
#include "kiln/dtype.hpp"
#include "kiln/index.hpp"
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

  /// The kind of memory that holds the elements, or will.
  Memory memory() const;
  /// Broadcast views are `read_only` too.
  Access access() const;
  /// The device and the kind of memory, to make another array beside this one.
  Placement placement() const;

  /// Whether there is no element.
  bool is_empty() const;
  /// Whether there is exactly one element, at any rank.
  bool is_scalar() const;
  /// Whether one axis has several elements, and every other has one.
  bool is_vector() const;
  /// A vector along the last axis.
  bool is_row() const;
  /// A vector along the last axis but one.
  bool is_column() const;
  /// Whether the elements are adjacent, in row-major order.
  bool is_contiguous() const;

  /// The bytes of one element.
  int element_size() const;
  /// The bytes from the start of the storage to the element whose indices are all 0.
  std::int64_t offset() const;
  /// The bytes that the storage takes: none while it is lazy, and what it spans if it is wrapped.
  std::int64_t allocated_bytes() const;
  /// The arrays, views and leases that share the storage. Lazy results that read it do not count.
  int use_count() const;
  /// False for memory that was wrapped without a deleter.
  bool owns_memory() const;

  /// Lets go of the storage, as the destructor would; other handles and views keep it. Using this
  /// array afterwards is a `ValueError`, and releasing it again does nothing.
  void release() noexcept { handle_ = {}; }

  /// Keeps the first elements in row-major order, and adds zeros. The array keeps its device, kind
  /// and access, and no longer shares its elements or borrows them; pointers to them become
  /// invalid. Growing step by step takes amortised constant time for each element.
  void resize(const Shape& shape);
  /// Changes the extent of the first axis alone.
  template <Integral Count>
  void resize(Count length) {
    resize_first_axis(length);
  }
  /// The extent that the first axis can reach without moving, while nothing shares the storage.
  std::int64_t capacity() const;
  /// Makes `capacity()` at least `length`; if that takes new memory, as `resize` does.
  void reserve(Integer length);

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
    std::array<std::byte, sizeof(T)> bytes{};  // A struct need not be default-constructible.
    read_item(dtype_of<T>, bytes.data());
    return std::bit_cast<T>(bytes);
  }

  template <Element T>
  std::vector<T> read_vector() const {
    const std::size_t count = count_elements_of(dtype_of<T>);
    auto values = make_vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>(count);
    to_bytes(std::as_writable_bytes(std::span(values)));
    if constexpr (std::is_same_v<T, bool>) {
      return std::vector<bool>(values.begin(), values.end());
    } else {
      return values;
    }
  }

  void append_rows(const Operand& rows);
  void* device_address() const;
  void* base_address() const;
  void* host_address(const char* operation) const;
  void* element_address(std::span<const Index> indices) const;

 private:
  template <class T>
  static std::vector<T> make_vector(std::size_t count) {
    if constexpr (std::is_default_constructible_v<T>) {
      return std::vector<T>(count);
    } else {
      return std::vector<T>(count, std::bit_cast<T>(std::array<std::byte, sizeof(T)>{}));
    }
  }

  void resize_first_axis(Integer length);
  void read_item(DType type, void* destination) const;
  std::size_t count_elements_of(DType type) const;

  Handle handle_;
};

}  // namespace kiln::detail
