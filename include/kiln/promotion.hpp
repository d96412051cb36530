// The type in which two element types meet.
#pragma once

#include <cstdint>

#include "kiln/detail/export.hpp"
#include "kiln/dtype.hpp"

namespace kiln {
namespace detail {

/// In the order in which NumPy's "same_kind" rule allows casts.
enum class Kind : std::uint8_t {
  boolean,
  unsigned_integer,
  signed_integer,
  floating,
  complex,
  record,
};

constexpr Kind kind_of(DType type) {
  if (is_floating(type)) return Kind::floating;
  if (is_signed_integer(type)) return Kind::signed_integer;
  if (is_unsigned_integer(type)) return Kind::unsigned_integer;
  if (is_complex(type)) return Kind::complex;
  return is_bool(type) ? Kind::boolean : Kind::record;
}

constexpr bool is_inexact(DType type) { return is_floating(type) || is_complex(type); }

/// The smallest floating-point type that holds an integer type's values, or else float64.
constexpr DType inexact_type(DType type) {
  if (is_inexact(type)) return type;
  if (itemsize(type) == 1) return DType::float16;
  return itemsize(type) == 2 ? DType::float32 : DType::float64;
}

/// The smallest complex type whose parts hold a floating-point type's values.
constexpr DType complex_type(DType type) {
  return real_type(type) == DType::float64 ? DType::complex128 : DType::complex64;
}

constexpr DType wider(DType a, DType b) { return itemsize(a) >= itemsize(b) ? a : b; }

/// The smallest signed type that holds an unsigned type's values, or else float64.
constexpr DType signed_type(DType type) {
  if (type == DType::uint64) return DType::float64;
  if (type == DType::uint32) return DType::int64;
  return type == DType::uint16 ? DType::int32 : DType::int16;
}

[[noreturn]] KILN_API void fail_to_promote(DType a, DType b);

}  // namespace detail

/// The type of `a + b` for arrays of these types: the array API standard's, and else NumPy's.
/// `float16` with `bfloat16` gives `float32`. A struct or union with another type is a `TypeError`.
constexpr DType result_type(DType a, DType b) {
  if (a == b) return a;
  if (is_record(a) || is_record(b)) detail::fail_to_promote(a, b);
  const bool ascending = detail::kind_of(a) <= detail::kind_of(b);
  const DType low = ascending ? a : b;
  const DType high = ascending ? b : a;
  if (is_bool(low)) return high;
  if (is_half(low) && is_half(high)) return DType::float32;
  if (is_complex(high)) return detail::wider(high, detail::complex_type(detail::inexact_type(low)));
  if (is_floating(high)) return detail::wider(high, detail::inexact_type(low));
  if (is_unsigned_integer(low) && is_signed_integer(high)) {
    return detail::wider(detail::signed_type(low), high);
  }
  return detail::wider(low, high);
}

}  // namespace kiln
