// The members of an array that reach its storage, and whose types depend on its class.
#pragma once

#include <array>

#include "kiln/detail/array_base.hpp"

namespace kiln {

class Stream;  // kiln/stream.hpp
template <class T>
class DevicePtr;  // kiln/pointer.hpp
template <class T>
class Lease;  // kiln/lease.hpp

namespace detail {

/// What pointers into an array of this class point to.
template <class Self>
struct StorageTypes {
  using Type = void;
  using Byte = std::byte;
};
template <class T>
struct StorageTypes<Array<T>> {
  using Type = T;
  using Byte = std::byte;
};

/// What gives an address is `synchronize(array)` first, and must be called again before the address
/// is used after more of kiln's work on the array. The address is valid while a handle to the
/// storage is; nothing may be written through that of a broadcast view or of `const` memory.
template <class Self>
class StorageMembers : public ArrayBase {  // NOLINT(bugprone-crtp-constructor-accessibility)
  using Item = typename StorageTypes<Self>::Type;
  using BytePointer = DevicePtr<typename StorageTypes<Self>::Byte>;

 public:
  /// The elements themselves, of a contiguous array in unified or host memory. Device memory is
  /// refused on every device, so that a program that runs on the CPU also runs on a GPU.
  auto host_span() const
    requires(!std::is_void_v<Item>)
  {
    auto* const first = static_cast<Item*>(host_address("host_span"));
    return std::span<Item>(first, static_cast<std::size_t>(size()));
  }

  /// One element itself, of any view of unified or host memory, by an index for each axis.
  template <Integral... Indices>
    requires(!std::is_void_v<Item>)
  auto& at(Indices... indices) const {
    const std::array<Index, sizeof...(Indices)> list{Index(indices)...};
    return *static_cast<Item*>(element_address(list));
  }

  /// The element whose indices are all 0, so `a(i, j).device_ptr()` is any other. Null if empty.
  DevicePtr<Item> device_ptr() const {
    return DevicePtr<Item>(static_cast<Item*>(device_address()));
  }

  /// The start of the storage, `offset()` bytes earlier.
  BytePointer base_ptr() const { return BytePointer(static_cast<std::byte*>(base_address())); }

  /// Lends the elements to the caller's own work on a stream of the array's device, without waiting
  /// for the device. The work may do what `access()` allows, or else only what is given here.
  Lease<Item> lock(const Stream& stream) const { return Lease<Item>(handle(), &stream, {}); }
  Lease<Item> lock(const Stream& stream, Access mode) const {
    return Lease<Item>(handle(), &stream, mode);
  }
  /// On the device's current stream.
  Lease<Item> lock() const { return Lease<Item>(handle(), nullptr, {}); }

  /// Extends the first axis as `resize` does, by a row, or by an array of rows; the rows of a
  /// one-dimensional array are scalars. They are converted as by `assign`.
  template <OperandLike Rows>
  void append(Rows&& rows) {
    append_rows(std::forward<Rows>(rows));
  }
  template <class Record = std::conditional_t<std::is_void_v<Item>, int, Item>>
    requires(!OperandLike<Record>) && RecordElement<Record>
  void append(const Record& value) {
    append_rows(record_scalar(value));
  }

 protected:
  using ArrayBase::ArrayBase;
};

}  // namespace detail
}  // namespace kiln
