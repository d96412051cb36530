// Works out each type's limits from its widths.
#include "kiln/type_info.hpp"

#include <cmath>

#include "core/format.hpp"
#include "kiln/detail/typing.hpp"
#include "kiln/promotion.hpp"

namespace kiln {

FloatInfo finfo(DType type) {
  const DType part = real_type(type);
  if (!is_floating(part)) fail<TypeError>("finfo: {} is not a floating-point type", type);
  const int bits = 8 * itemsize(part);
  const int wide_exponent_bits = part == DType::float64 ? 11 : 8;
  const int exponent_bits = part == DType::float16 ? 5 : wide_exponent_bits;
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const double eps = std::ldexp(1.0, exponent_bits + 1 - bits);
  const double max = std::ldexp(2 - eps, bias);
  return {bits, eps, max, -max, std::ldexp(1.0, 1 - bias), part};
}

IntegerInfo iinfo(DType type) {
  if (!is_integer(type)) fail<TypeError>("iinfo: {} is not an integer type", type);
  const int bits = 8 * itemsize(type);
  const std::uint64_t ones = UINT64_MAX >> (64 - bits);
  if (is_unsigned_integer(type)) return {bits, ones, 0, type};
  return {bits, ones / 2, -static_cast<std::int64_t>(ones / 2) - 1, type};
}

bool isdtype(DType type, TypeKind kind) {
  switch (kind) {
    case TypeKind::bool_: return is_bool(type);
    case TypeKind::signed_integer: return is_signed_integer(type);
    case TypeKind::unsigned_integer: return is_unsigned_integer(type);
    case TypeKind::integral: return is_integer(type);
    case TypeKind::real_floating: return is_floating(type);
    case TypeKind::complex_floating: return is_complex(type);
    default: return !is_bool(type) && !is_record(type);
  }
}

DType result_type(DType array, const AnyScalar& scalar) {
  if (is_record(array)) detail::fail_to_promote(array, scalar.dtype());
  return detail::promote({array, false}, {scalar.dtype(), true}).type;
}

bool can_cast(DType from, DType to) {
  return from == to || (!is_record(from) && !is_record(to) && result_type(from, to) == to);
}

}  // namespace kiln
