// A pointer with a shape and strides, which a user's own kernel takes by value.
//
// This header includes nothing, so nvcc, NVRTC and host compilers all accept it alone.
#pragma once

#if defined(__CUDACC__) || defined(__CUDACC_RTC__)
#define KILN_HOST_DEVICE __host__ __device__
#else
#define KILN_HOST_DEVICE
#endif

namespace kiln {

/// Refers to elements that something else keeps alive. Indices are not checked.
template <class T, int Rank>
struct DeviceView {
  static_assert(Rank >= 0, "a rank cannot be negative");

  using value_type = T;
  static constexpr int rank = Rank;

  T* data;  ///< The element whose indices are all 0.
  long long shape[Rank > 0 ? Rank : 1];
  long long strides[Rank > 0 ? Rank : 1];  ///< In bytes; they may be negative or zero.

  /// The number of elements.
  KILN_HOST_DEVICE long long size() const {
    long long count = 1;
    for (int axis = 0; axis < Rank; ++axis) count *= shape[axis];
    return count;
  }

  /// By one index for each axis.
  template <class... Indices>
  KILN_HOST_DEVICE T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "give one index for each axis");
    const long long list[] = {static_cast<long long>(indices)..., 0};
    long long offset = 0;
    for (int axis = 0; axis < Rank; ++axis) offset += list[axis] * strides[axis];
    return at_byte(offset);
  }

  /// By position in row-major order, at the cost of a division for each axis but the first.
  KILN_HOST_DEVICE T& operator[](long long position) const {
    long long offset = 0;
    for (int axis = Rank - 1; axis > 0; --axis) {
      offset += position % shape[axis] * strides[axis];
      position /= shape[axis];
    }
    return at_byte(offset + position * strides[0]);
  }

  /// The same elements as `const`, for a kernel that only reads them.
  template <class U>
  KILN_HOST_DEVICE operator DeviceView<const U, Rank>() const {
    DeviceView<const U, Rank> view{data, {}, {}};
    for (int axis = 0; axis < Rank; ++axis) {
      view.shape[axis] = shape[axis];
      view.strides[axis] = strides[axis];
    }
    return view;
  }

 private:
  KILN_HOST_DEVICE T& at_byte(long long offset) const {
    // Stepping the pointer, and not an integer, lets the compiler keep its address space.
    const char* const first = reinterpret_cast<const char*>(data);
    return *reinterpret_cast<T*>(const_cast<char*>(first + offset));
  }
};

#ifndef __CUDACC_RTC__

/// The elements of `array.lock(stream)`, valid while the lease is. Throws `ShapeError` if the array
/// has another rank, and `ValueError` if its elements are misaligned.
template <int Rank, class Lease>
DeviceView<typename Lease::value_type, Rank> device_view(const Lease& lease) {
  lease.check_device_view(Rank);
  DeviceView<typename Lease::value_type, Rank> view{lease.get(), {}, {}};
  for (int axis = 0; axis < Rank; ++axis) {
    view.shape[axis] = lease.shape()[axis];
    view.strides[axis] = lease.strides()[axis];
  }
  return view;
}

#endif

}  // namespace kiln

#undef KILN_HOST_DEVICE
