// Converts 16-bit floats without any hardware or library support for them.
#include "ir/half_formats.hpp"

#include <cmath>
#include <cstdint>

#include "ir/float_terms.hpp"

namespace kiln::ir {
namespace {

/// A float32 exponent field, in place.
constexpr int exponent_field(int exponent) { return (exponent + 127) * (1 << 23); }

constexpr int single_infinity = exponent_field(128);
constexpr int single_quiet_bit = 1 << 22;

constexpr int float16_dropped_bits = 13;
constexpr int float16_rebias = exponent_field(-15);
constexpr int float16_smallest_normal = 0x0400;
constexpr int float16_infinity = 0x7C00;
constexpr int float16_nan = 0x7E00;

/// Adds what carries into bit `count` exactly when rounding to nearest even goes up.
Term add_rounding_bias(Term bits, int count) {
  return bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1);
}

Term widen_float16(Term bits) {
  const Term word = bits.cast(DType::int32);
  const Term magnitude = word & 0x7FFF;
  const Term shifted = magnitude << float16_dropped_bits;
  const Term normal =
      shifted + select(magnitude < float16_infinity, float16_rebias, word.like(2 * float16_rebias));
  // Gives a subnormal a leading one, and subtracts it again.
  const Term subnormal = (shifted | exponent_field(-14)).bitcast(DType::float32) - 0x1p-14;
  const Term result =
      select(magnitude < float16_smallest_normal, subnormal.bitcast(DType::int32), normal);
  return (result | ((word ^ magnitude) << 16)).bitcast(DType::float32);
}

Term narrow_to_float16(Term single) {
  const Term word = single.bitcast(DType::int32);
  const Term magnitude = word & INT32_MAX;
  const Term normal =
      add_rounding_bias(magnitude - float16_rebias, float16_dropped_bits) >> float16_dropped_bits;
  // Beside 0.5, a float32's last place is the smallest subnormal, so the addition does the
  // rounding.
  const Term subnormal = (abs(single) + 0.5).bitcast(DType::int32) - exponent_field(-1);
  const Term number = select(magnitude < exponent_field(-14), subnormal,
                             normal.apply(Op::minimum, float16_infinity));
  const Term result = select(magnitude > single_infinity, float16_nan, number);
  return (result | ((word >> 16) & 0x8000)).cast(DType::uint16);
}

// Adding a number 2^13 times as large pushes the unwanted bits off the end.
Term round_to_float16(Term single) {
  const Term exponent = (single.bitcast(DType::int32) & single_infinity)
                            .apply(Op::maximum, exponent_field(-14))
                            .apply(Op::minimum, exponent_field(16));
  const Term larger = (exponent + (float16_dropped_bits << 23)).bitcast(DType::float32);
  const Term rounded = (abs(single) + larger) - larger;
  return copysign(select(rounded >= 0x1p16, infinity, rounded), single);
}

/// The nearest bfloat16 is the result's upper half.
Term bias_for_bfloat16(Term single) {
  const Term word = single.bitcast(DType::uint32);
  return select(is_nan(single), word | single_quiet_bit, add_rounding_bias(word, 16));
}

// Rounding twice to nearest can land on a tie that the value was not on. Rounding first to the
// neighbour whose last bit is odd never does.

Term double_to_odd_single(Term x) {
  const Term nearest = x.cast(DType::float32);
  const Term back = nearest.cast(DType::float64);
  const Term truncated = nearest.bitcast(DType::int32) - (abs(x) < abs(back)).cast(DType::int32);
  return (truncated | not_equal(back, x).cast(DType::int32)).bitcast(DType::float32);
}

// Keeps between 11 and 24 significant bits: more than a bfloat16 needs, and exact in a float32.
Term integer_to_odd_single(Term x) {
  const Term size = abs(x.cast(DType::float32));
  Term dropped = x.like(0);
  for (int exponent = 24; exponent < 8 * itemsize(x.type()); exponent += 14) {
    const std::uint64_t mask = (std::uint64_t{1} << static_cast<unsigned>(exponent - 10)) - 1;
    dropped = select(size < std::ldexp(1.0, exponent), dropped, mask);
  }
  return ((x | ((x & dropped) + dropped)) & ~dropped).cast(DType::float32);
}

}  // namespace

Term widen(Term bits, DType half) {
  if (half == DType::float16) return widen_float16(bits);
  return (bits.cast(DType::uint32) << 16).bitcast(DType::float32);
}

Term narrow(Term single, DType half) {
  if (half == DType::float16) return narrow_to_float16(single);
  return (bias_for_bfloat16(single) >> 16).cast(DType::uint16);
}

Term round_to(Term single, DType half) {
  if (half == DType::float16) return round_to_float16(single);
  return (bias_for_bfloat16(single) & 0xFFFF0000).bitcast(DType::float32);
}

Term to_single_for(Term x, DType half) {
  if (x.type() == DType::float64) return double_to_odd_single(x);
  // An integer too long for a float32 overflows a float16 however it is rounded.
  const bool may_round_twice =
      half == DType::bfloat16 && is_integer(x.type()) && itemsize(x.type()) >= 4;
  return may_round_twice ? integer_to_odd_single(x) : x.cast(DType::float32);
}

}  // namespace kiln::ir
