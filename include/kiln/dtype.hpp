// Element types, as run-time values and as C++ types.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "kiln/detail/export.hpp"
#include "kiln/half.hpp"

namespace kiln {

class AnyScalar;  // kiln/any_scalar.hpp

/// The type of an array's elements. Structs and unions take values beyond those named here, which
/// hold within one process.
enum class DType : std::uint16_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

namespace detail {

using ElementTypes = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                                std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float16,
                                bfloat16, float, double, std::complex<float>, std::complex<double>>;

inline constexpr int dtype_count = std::tuple_size_v<ElementTypes>;

/// The position of `T` in the list, or the list's length.
template <class T, class... Types>
constexpr int position_of(const std::tuple<Types...>* /*list*/) {
  int position = 0;
  (void)((std::is_same_v<T, Types> || (++position, false)) || ...);
  return position;
}

template <class T>
inline constexpr int dtype_position = position_of<T>(static_cast<const ElementTypes*>(nullptr));

inline constexpr std::array<std::uint8_t, dtype_count> itemsizes = {1, 1, 2, 4, 8, 1, 2, 4,
                                                                    8, 2, 2, 4, 8, 8, 16};

KILN_API int record_size(DType type) noexcept;

/// The element types that `DType` names.
template <class T>
concept Number = (dtype_position<T> < dtype_count);

/// A constraint whose reason the compiler quotes when it fails.
constexpr bool required(bool condition, const char* /*reason*/) { return condition; }

}  // namespace detail

/// A C++ type that arrays can hold: one of those numbers, or any trivially copyable struct, union,
/// `std::variant` or `std::optional`.
template <class T>
concept Element =
    detail::required(detail::Number<T> || std::is_class_v<T> || std::is_union_v<T>,
                     "an element is bool, a fixed-width number, a struct or a union") &&
    detail::required(std::is_same_v<T, std::remove_cv_t<T>>, "an element type is not const") &&
    detail::required(!std::is_same_v<T, AnyScalar>, "an AnyScalar is no element; give a DType") &&
    detail::required(detail::Number<T> || std::is_trivially_copyable_v<T>,
                     "elements are copied as bytes, so they must be trivially copyable");

namespace detail {

template <class T>
concept RecordElement = Element<T> && !Number<T>;

template <class T>
DType registered_type();  // In detail/reflection.hpp.

/// Stands for a `DType` that is registered on first use, even during static initialisation.
/// The second argument lets `<<` and `name` be found for it.
template <class T, class Converted = DType>
struct RecordType {
  operator Converted() const { return registered_type<T>(); }
};

/// For constant expressions, in which one value stands for every struct and union.
template <class T>
inline constexpr DType static_dtype = static_cast<DType>(dtype_position<T>);

}  // namespace detail

/// The `DType` of a C++ type. That of a struct or union is not a constant, but converts to `DType`.
template <Element T>
inline constexpr DType dtype_of = detail::static_dtype<T>;
template <detail::RecordElement T>
inline constexpr detail::RecordType<T> dtype_of<T>{};

/// The C++ type of a `DType`.
template <DType Type>
using element_t = std::tuple_element_t<static_cast<std::size_t>(Type), detail::ElementTypes>;

/// True for structs and unions.
constexpr bool is_record(DType type) { return type > DType::complex128; }

/// Bytes per element.
constexpr int itemsize(DType type) {
  return is_record(type) ? detail::record_size(type)
                         : detail::itemsizes[static_cast<std::size_t>(type)];
}

constexpr bool is_bool(DType type) { return type == DType::bool_; }
constexpr bool is_signed_integer(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_unsigned_integer(DType type) {
  return type >= DType::uint8 && type <= DType::uint64;
}
/// True for the signed and the unsigned integers, and not for `bool`.
constexpr bool is_integer(DType type) { return type >= DType::int8 && type <= DType::uint64; }
/// True for `float16` and `bfloat16`.
constexpr bool is_half(DType type) { return type == DType::float16 || type == DType::bfloat16; }
/// True for the four real floating-point types.
constexpr bool is_floating(DType type) { return type >= DType::float16 && type <= DType::float64; }
constexpr bool is_complex(DType type) {
  return type == DType::complex64 || type == DType::complex128;
}
/// True for `bool` and for every number that is not complex.
constexpr bool is_real(DType type) { return type <= DType::float64; }
/// True for `float32` and `complex64`.
constexpr bool is_single(DType type) { return type == DType::float32 || type == DType::complex64; }
/// True for `float64` and `complex128`.
constexpr bool is_double(DType type) { return type == DType::float64 || type == DType::complex128; }

/// The type of a complex type's parts; any other type is returned as it is.
constexpr DType real_type(DType type) {
  if (!is_complex(type)) return type;
  return type == DType::complex64 ? DType::float32 : DType::float64;
}

/// NumPy's name for a number's type, such as "float32" or "bool", and C++'s for a struct.
KILN_API std::string_view name(DType type);

KILN_API std::ostream& operator<<(std::ostream& out, DType type);

}  // namespace kiln
