// Typed pointers to a device's memory: allocating by hand, and copying through them.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kiln/detail/export.hpp"
#include "kiln/detail/integer.hpp"
#include "kiln/placement.hpp"

namespace kiln {
namespace detail {

/// A pointer without its type.
struct Address {
  const void* pointer = nullptr;
  /// The number of the `allocate` call that it derives from, or 0 if that is unknown.
  std::uint64_t allocation = 0;
  bool is_host = false;
};

/// One side of a copy.
struct PitchedAddress {
  Address start;
  std::int64_t pitch = 0;
};

KILN_API Address allocate(std::int64_t count, std::int64_t item_bytes, const Placement& placement);
KILN_API Address allocate_pitched(std::int64_t rows, std::int64_t columns, std::int64_t item_bytes,
                                  const Placement& placement, std::int64_t& pitch);
KILN_API void deallocate(Address address);
KILN_API void deallocate_quietly(Address address) noexcept;
KILN_API Device device_of(Address address);
KILN_API Memory memory_of(Address address);
KILN_API void copy(const char* operation, PitchedAddress destination, PitchedAddress source,
                   std::int64_t rows, std::int64_t columns, std::int64_t item_bytes);

}  // namespace detail

/// An address that a device's kernels can use. It owns nothing, and the host cannot dereference
/// it. Arithmetic counts elements, as for `T*`.
template <class T>
class DevicePtr {
 public:
  using element_type = T;

  DevicePtr() = default;
  DevicePtr(std::nullptr_t) {}
  explicit DevicePtr(T* pointer) : pointer_(pointer) {}
  /// From an integer, such as a `CUdeviceptr`.
  template <detail::Integral Number>
  explicit DevicePtr(Number address)
      : pointer_(reinterpret_cast<T*>(static_cast<std::uintptr_t>(address))) {}

  /// Implicit where `U*` converts to `T*`; otherwise it reinterprets. It never drops `const`.
  template <class U>
    requires(std::is_const_v<T> || !std::is_const_v<U>)
  explicit(!std::is_convertible_v<U*, T*>) DevicePtr(DevicePtr<U> other)
      : DevicePtr(other.internal()) {}

  /// For kiln's own use, as is `internal`.
  explicit DevicePtr(detail::Address address)
      : pointer_(static_cast<T*>(const_cast<void*>(address.pointer))),
        allocation_(address.allocation) {}
  detail::Address internal() const { return {pointer_, allocation_}; }

  T* get() const { return pointer_; }
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(pointer_); }
  template <detail::Integral Number>
    requires(sizeof(Number) >= sizeof(void*))
  explicit operator Number() const {
    return static_cast<Number>(address());
  }
  explicit operator bool() const { return pointer_ != nullptr; }

  /// The memory's owner and kind. They throw `ValueError` if it is no device's, or was freed.
  Device device() const { return detail::device_of(internal()); }
  Memory memory() const { return detail::memory_of(internal()); }

  DevicePtr& operator+=(std::ptrdiff_t count) {
    pointer_ = reinterpret_cast<T*>(address() + (static_cast<std::uintptr_t>(count) * sizeof(T)));
    return *this;
  }
  DevicePtr& operator-=(std::ptrdiff_t count) { return *this += -count; }
  DevicePtr& operator++() { return *this += 1; }
  DevicePtr& operator--() { return *this -= 1; }
  DevicePtr operator++(int) { return std::exchange(*this, *this + 1); }
  DevicePtr operator--(int) { return std::exchange(*this, *this - 1); }

  friend DevicePtr operator+(DevicePtr pointer, std::ptrdiff_t count) { return pointer += count; }
  friend DevicePtr operator+(std::ptrdiff_t count, DevicePtr pointer) { return pointer += count; }
  friend DevicePtr operator-(DevicePtr pointer, std::ptrdiff_t count) { return pointer -= count; }
  friend std::ptrdiff_t operator-(DevicePtr a, DevicePtr b) {
    return static_cast<std::ptrdiff_t>(a.address() - b.address()) / std::ptrdiff_t{sizeof(T)};
  }

  friend bool operator==(DevicePtr a, DevicePtr b) { return a.pointer_ == b.pointer_; }
  friend std::strong_ordering operator<=>(DevicePtr a, DevicePtr b) {
    return a.address() <=> b.address();
  }

 private:
  T* pointer_ = nullptr;
  std::uint64_t allocation_ = 0;
};

/// Uninitialised memory from the device's pool, on a 64-byte boundary, that stays until
/// `deallocate`. No queued work uses it, so any stream may. A count of 0 gives null.
template <class T>
[[nodiscard]] DevicePtr<T> allocate(detail::Integer count, const Placement& placement = {}) {
  static_assert(std::is_trivially_copyable_v<T>, "device memory holds trivially copyable types");
  return DevicePtr<T>(detail::allocate(count, sizeof(T), placement));
}

/// Returns memory to the pool, which reuses it after kiln's work on it and the work now on the
/// current stream; arrays that wrap it keep it until they are dropped. Null is ignored. A pointer
/// that `allocate` did not give, or that was freed already, throws `ValueError`.
template <class T>
void deallocate(const DevicePtr<T>& pointer) {
  detail::deallocate(pointer.internal());
}

/// Also makes the pointer null.
template <class T>
void deallocate(DevicePtr<T>& pointer) {
  detail::deallocate(pointer.internal());
  pointer = nullptr;
}

/// Rows that start `pitch` bytes apart.
template <class T>
struct PitchedPtr {
  DevicePtr<T> data;
  std::int64_t pitch = 0;

  DevicePtr<T> row(std::int64_t index) const {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    return DevicePtr<T>(DevicePtr<Byte>(data) + (index * pitch));
  }
};

/// As `allocate`, with each row padded to a multiple of 256 bytes.
template <class T>
[[nodiscard]] PitchedPtr<T> allocate_pitched(detail::Integer rows, detail::Integer columns,
                                             const Placement& placement = {}) {
  static_assert(std::is_trivially_copyable_v<T>, "device memory holds trivially copyable types");
  std::int64_t pitch = 0;
  const DevicePtr<T> data(detail::allocate_pitched(rows, columns, sizeof(T), placement, pitch));
  return {data, pitch};
}

template <class T>
void deallocate(PitchedPtr<T>& pointer) {
  deallocate(pointer.data);
}

/// Memory that is freed at the end of a scope.
template <class T>
class Allocation {
 public:
  Allocation() = default;
  explicit Allocation(detail::Integer count, const Placement& placement = {})
      : pointer_(allocate<T>(count, placement)) {}
  /// Takes over what `allocate` or `allocate_pitched` gave.
  explicit Allocation(DevicePtr<T> pointer) : pointer_(pointer) {}
  Allocation(Allocation&& other) noexcept : pointer_(other.release()) {}
  Allocation& operator=(Allocation&& other) noexcept {
    detail::deallocate_quietly(std::exchange(pointer_, other.release()).internal());
    return *this;
  }
  ~Allocation() { detail::deallocate_quietly(pointer_.internal()); }

  DevicePtr<T> get() const { return pointer_; }
  /// Leaves the freeing to the caller.
  [[nodiscard]] DevicePtr<T> release() noexcept { return std::exchange(pointer_, nullptr); }

 private:
  DevicePtr<T> pointer_;
};

namespace detail {

template <class T>
Address address_of(DevicePtr<T> pointer) {
  return pointer.internal();
}
inline Address address_of(const void* pointer) { return {.pointer = pointer, .is_host = true}; }

template <class Pointer>
struct PointerTraits {};
template <class T>
struct PointerTraits<T*> {
  using Element = T;
};
template <class T>
struct PointerTraits<DevicePtr<T>> {
  using Element = T;
};
template <class Pointer>
using Pointee = typename PointerTraits<Pointer>::Element;

/// Pointers to one type, of which at least one is a `DevicePtr`.
template <class To, class From>
concept CopiesThrough = std::is_same_v<Pointee<To>, std::remove_const_t<Pointee<From>>> &&
                        std::is_trivially_copyable_v<Pointee<To>> &&
                        !(std::is_pointer_v<To> && std::is_pointer_v<From>);

}  // namespace detail

/// Copies elements on the current stream. A plain pointer is the host's, and is finished with when
/// the call returns; between two `DevicePtr`s, which may overlap or be of different devices, the
/// copy is asynchronous. A range that leaves a known allocation throws `IndexError`.
template <class To, class From>
  requires detail::CopiesThrough<To, From>
void copy(To destination, From source, detail::Integer count) {
  detail::copy("copy", {detail::address_of(destination)}, {detail::address_of(source)}, 1, count,
               sizeof(detail::Pointee<To>));
}

/// Prevails over `std::copy`, which pointers to `std::byte` or `std::complex` also find.
template <class T, detail::Integral Count>
  requires detail::CopiesThrough<DevicePtr<T>, DevicePtr<T>>
void copy(DevicePtr<T> destination, DevicePtr<T> source, Count count) {
  kiln::copy(destination, source, detail::Integer(count));
}

/// As `copy`, for `rows` rows of `columns` elements. The pitches are in bytes.
template <class To, class From>
  requires detail::CopiesThrough<To, From>
void copy_pitched(To destination, detail::Integer destination_pitch, From source,
                  detail::Integer source_pitch, detail::Integer rows, detail::Integer columns) {
  detail::copy("copy_pitched", {detail::address_of(destination), destination_pitch},
               {detail::address_of(source), source_pitch}, rows, columns,
               sizeof(detail::Pointee<To>));
}

}  // namespace kiln
