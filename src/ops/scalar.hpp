// Converts the user's scalars, on the host, to the type of the operation that takes them.
#pragma once

#include <string_view>

#include "core/constant.hpp"
#include "kiln/detail/scalar.hpp"

namespace kiln::ops {

using detail::Scalar;

/// Holds every signed and unsigned 64-bit value, and their differences.
using WideInteger = __int128_t;

struct IntegerRange {
  WideInteger lowest;
  WideInteger highest;

  bool contains(WideInteger value) const { return lowest <= value && value <= highest; }
};

IntegerRange range_of(DType integer_type);

/// The value of a bool or an integer.
WideInteger integer_of(const Scalar& scalar);

/// The real part of any scalar.
double real_of(const Scalar& scalar);

/// -1 or 1 for an integer below or above the range of an integer type; else 0.
int side_of_range(const Scalar& scalar, DType type);

/// Throws `OverflowError` unless the integer type holds the value.
void check_range(std::string_view operation, WideInteger value, DType type);

/// Throws `ValueError` for a negative power of an integer type.
void check_exponent(const Scalar& exponent, DType base);

/// Throws `TypeError` for a struct or a union.
void check_number(std::string_view operation, DType type);

/// Converts as `astype` does, except that an integer out of range is an `OverflowError`.
Constant to_constant(std::string_view operation, const Scalar& scalar, DType type);

}  // namespace kiln::ops
