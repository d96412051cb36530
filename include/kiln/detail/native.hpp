// Gives a driver's handle the type that the caller's own headers declare.
#pragma once

#include <cstdint>
#include <type_traits>

namespace kiln::detail {

template <class T>
T from_native(void* handle) {
  static_assert(std::is_pointer_v<T> || std::is_integral_v<T>,
                "a native handle is a pointer or an integer, such as CUstream or CUdevice");
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<T>(handle);
  } else {
    return static_cast<T>(reinterpret_cast<std::uintptr_t>(handle));
  }
}

}  // namespace kiln::detail
