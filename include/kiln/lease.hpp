// Lends an array's elements to other code's work on a stream.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "kiln/array.hpp"
#include "kiln/detail/native.hpp"
#include "kiln/stream.hpp"

namespace kiln {

namespace detail {

/// The members of a lease that do not depend on its type. After `release` or a move, they throw
/// `ValueError`.
class KILN_API LeaseBase {
 public:
  LeaseBase(LeaseBase&& other) noexcept;
  LeaseBase& operator=(LeaseBase&& other) noexcept;
  ~LeaseBase();

  const Shape& shape() const;
  /// In bytes.
  const Strides& strides() const;
  DType dtype() const;
  const Stream& stream() const;

  /// The `cl_mem` that holds the elements, with or without SVM. Throws `DeviceError` except on
  /// OpenCL.
  template <class T = void*>
  T native() const {
    return from_native<T>(native_handle());
  }
  /// The bytes from the start of that buffer to the element whose indices are all 0.
  std::int64_t native_offset() const;

  /// Ends the lease early.
  void release() noexcept;

  /// For kiln's own use.
  void check_device_view(int rank) const;

 protected:
  LeaseBase(const Handle& array, const Stream* stream, std::optional<Access> mode);

  void* address() const;

 private:
  struct State;

  const State& state(const char* operation) const;
  void* native_handle() const;

  std::unique_ptr<State> state_;
};

}  // namespace detail

/// What `array.lock(stream)` gives. Work that is queued on the stream while the lease lives runs
/// after kiln's earlier work on the array, and before its later work. The storage is not reused
/// until the stream has passed the lease's end, even if every array has been dropped.
template <class T>
class [[nodiscard]] Lease : public detail::LeaseBase {
 public:
  using value_type = T;

  /// For kiln's own use.
  Lease(const detail::Handle& array, const Stream* stream, std::optional<Access> mode)
      : LeaseBase(array, stream, mode) {}

  /// The element whose indices are all 0, as kernels see it; null for an empty array. Throws
  /// `DeviceError` if the device has no pointers.
  T* get() const { return static_cast<T*>(address()); }
};

}  // namespace kiln
