// A number of any C++ type, on its way into the library.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "kiln/dtype.hpp"

namespace kiln::detail {

/// The numeric element types, and the other arithmetic types, such as `long long`.
template <class T>
concept ScalarLike =
    Number<std::remove_cvref_t<T>> || std::is_floating_point_v<std::remove_cvref_t<T>> ||
    (std::is_integral_v<std::remove_cvref_t<T>> && sizeof(T) <= 8);

template <ScalarLike T>
constexpr DType scalar_type() {
  if constexpr (Number<T>) {
    return dtype_of<T>;
  } else if constexpr (std::is_floating_point_v<T>) {
    return DType::float64;
  } else {
    int type = static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8);
    while (itemsize(static_cast<DType>(type)) != sizeof(T)) ++type;
    return static_cast<DType>(type);
  }
}

struct Scalar {
  Scalar() = default;
  template <ScalarLike T>
  Scalar(T value) : type(scalar_type<T>()) {
    if constexpr (std::is_integral_v<T>) {
      integer = static_cast<std::uint64_t>(+value);
    } else if constexpr (is_complex(scalar_type<T>())) {
      real = value.real();
      imag = value.imag();
    } else {
      real = static_cast<double>(value);
    }
  }

  DType type = DType::bool_;
  std::uint64_t integer = 0;  ///< A bool or an integer, sign-extended.
  double real = 0;
  double imag = 0;
  const void* record = nullptr;  ///< The caller's own struct or union; see `record_scalar`.
};

}  // namespace kiln::detail
