// Facts about element types: their limits, their kinds, and which hold which.
#pragma once

#include <cstdint>

#include "kiln/any_scalar.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/dtype.hpp"

namespace kiln {

struct FloatInfo {
  int bits = 0;
  double eps = 0;  ///< From 1 to the next number.
  double max = 0;
  double min = 0;  ///< The most negative finite number.
  double smallest_normal = 0;
  DType dtype = DType::float32;
};

struct IntegerInfo {
  int bits = 0;
  std::uint64_t max = 0;
  std::int64_t min = 0;
  DType dtype = DType::int32;
};

/// Of a floating-point type, or of a complex type's parts. Any other is a `TypeError`.
KILN_API FloatInfo finfo(DType type);
/// Of an integer type.
KILN_API IntegerInfo iinfo(DType type);

/// The array API standard's kinds of type.
enum class TypeKind : std::uint8_t {
  bool_,
  signed_integer,
  unsigned_integer,
  integral,
  real_floating,
  complex_floating,
  numeric,  ///< All the others but bool.
};

/// Whether the type is of that kind.
KILN_API bool isdtype(DType type, TypeKind kind);

/// The type of `a + b` for an array of this type and a scalar, which is weak.
KILN_API DType result_type(DType array, const AnyScalar& scalar);

/// Whether promotion takes `from` to `to`.
KILN_API bool can_cast(DType from, DType to);

}  // namespace kiln
