// Converts the user's scalars, on the host, to the type of the operation that takes them.
#include "ops/scalar.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>

#include "core/format.hpp"
#include "kiln/promotion.hpp"
#include "ops/checks.hpp"

namespace kiln::ops {
namespace {

/// Rounds once, even from a 64-bit integer.
template <class Float>
Float real_as(const Scalar& scalar) {
  if (detail::is_inexact(scalar.type)) return static_cast<Float>(scalar.real);
  if (is_unsigned_integer(scalar.type)) return static_cast<Float>(scalar.integer);
  return static_cast<Float>(static_cast<std::int64_t>(scalar.integer));
}

template <class Float>
Constant complex_constant(const Scalar& scalar) {
  return Constant::of(std::complex(real_as<Float>(scalar), static_cast<Float>(scalar.imag)));
}

WideInteger saturate(double value, IntegerRange range) {
  if (std::isnan(value)) return 0;
  const auto truncated = static_cast<WideInteger>(std::clamp(value, -0x1p64, 0x1p64));
  return std::clamp(truncated, range.lowest, range.highest);
}

Constant integer_constant(std::string_view operation, const Scalar& scalar, DType type) {
  const WideInteger value =
      is_floating(scalar.type) ? saturate(scalar.real, range_of(type)) : integer_of(scalar);
  check_range(operation, value, type);
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * itemsize(type));
  return {type, {static_cast<std::uint64_t>(value) & mask, 0}};
}

}  // namespace

IntegerRange range_of(DType integer_type) {
  const WideInteger count = WideInteger{1} << (8 * itemsize(integer_type));
  const WideInteger lowest = is_signed_integer(integer_type) ? -count / 2 : 0;
  return {lowest, lowest + count - 1};
}

WideInteger integer_of(const Scalar& scalar) {
  if (is_unsigned_integer(scalar.type)) return scalar.integer;
  return static_cast<std::int64_t>(scalar.integer);
}

double real_of(const Scalar& scalar) { return real_as<double>(scalar); }

int side_of_range(const Scalar& scalar, DType type) {
  if (!is_integer(type) || !is_integer(scalar.type)) return 0;
  const WideInteger value = integer_of(scalar);
  if (range_of(type).contains(value)) return 0;
  return value < 0 ? -1 : 1;
}

void check_range(std::string_view operation, WideInteger value, DType type) {
  const IntegerRange range = range_of(type);
  if (range.contains(value)) return;
  fail<OverflowError>("{}: {} is outside the range of {}, {} to {}; use a wider type", operation,
                      value, type, range.lowest, range.highest);
}

void check_exponent(const Scalar& exponent, DType base) {
  if (is_integer(base) && real_of(exponent) < 0) {
    fail<ValueError>("pow: {} cannot be raised to the negative power {}; use a floating-point type",
                     base, integer_of(exponent));
  }
}

void check_number(std::string_view operation, DType type) {
  if (!is_record(type)) return;
  fail<TypeError>("{}: works on numbers, not on {}; reach its parts with field, get or visit",
                  operation, type);
}

Constant to_constant(std::string_view operation, const Scalar& scalar, DType type) {
  check_number(operation, type);
  check_conversion(operation, scalar.type, type);
  switch (type) {
    case DType::bool_: return Constant::of(real_of(scalar) != 0 || scalar.imag != 0);
    case DType::float16: return Constant::of(float16(real_of(scalar)));
    case DType::bfloat16: return Constant::of(bfloat16(real_of(scalar)));
    case DType::float32: return Constant::of(real_as<float>(scalar));
    case DType::float64: return Constant::of(real_as<double>(scalar));
    case DType::complex64: return complex_constant<float>(scalar);
    case DType::complex128: return complex_constant<double>(scalar);
    default: return integer_constant(operation, scalar, type);
  }
}

}  // namespace kiln::ops
