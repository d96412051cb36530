// Builds each division from truncating ones, or from a reciprocal where that is quicker.
#include "ir/division.hpp"

#include <bit>
#include <cstdint>

#include "ir/float_terms.hpp"

namespace kiln::ir {
namespace {

struct Division {
  Term quotient;
  Term remainder;
};

// Lanes that are switched off divide too, so the divisor itself is made harmless.
Division divide_integers(Term a, Term b) {
  if (is_unsigned_integer(a.type())) {
    const Term by_zero = equal(b, 0);
    const Term divisor = select(by_zero, 1, b);
    return {select(by_zero, 0, a / divisor), a % divisor};
  }
  const Term may_trap = equal(b, 0) | equal(b, -1);
  const Term divisor = select(may_trap, 1, b);
  const Term quotient = a / divisor;
  const Term rest = a - quotient * divisor;
  const Term rounded_up = not_equal(rest, 0) & ((rest ^ divisor) < 0);
  return {select(may_trap, a * b, quotient - rounded_up.cast(a.type())),
          select(rounded_up, rest + divisor, rest)};
}

/// A number whose last place is 1. Adding it to a small integer leaves that in the lowest bits.
double rounder(DType real) { return real == DType::float32 ? 0x1.8p23 : 0x1.8p52; }

// AVX2 has no conversion of 64-bit integers.
Term small_to_real(Term x, DType real) {
  if (itemsize(x.type()) < 8) return x.cast(real);
  return (x + std::bit_cast<std::int64_t>(rounder(real))).bitcast(real) - rounder(real);
}

/// The nearest integer, wrapped to the type.
Term small_to_integer(Term x, DType type) {
  const Term bits = (x + rounder(x.type())).bitcast(format_of(x).bits_type).cast(type);
  return itemsize(type) < 8 ? bits : bits - std::bit_cast<std::int64_t>(rounder(x.type()));
}

// For operands with a few bits less than a float's significand. a / b + 1 / |2b| - 1/2 is nearer to
// the quotient than to any other integer by a margin of 1 / |2b|, which the errors cannot use up.
// All but one `fma` and the conversions leave a loop that the divisor does not depend on.
Division divide_through_floats(Term a, Term b) {
  const DType type = a.type();
  const DType real = itemsize(type) < 4 ? DType::float32 : DType::float64;
  const Term dividend = small_to_real(a, real);
  const Term divisor = small_to_real(b, real);
  const Term inverse = select(equal(divisor, 0), 0, 1 / divisor);
  // With a divisor of 0, this gives -1/2, which rounds to the even 0.
  const Term near = fma(dividend, inverse, fma(abs(inverse), 0.5, -0.5));
  const Term quotient = small_to_integer(near, type);
  if (itemsize(type) < 8) return {quotient, select(equal(b, 0), 0, a - quotient * b)};
  // Nor can AVX2 multiply them.
  const Term whole = near + rounder(real) - rounder(real);
  const Term kept = dividend * select(equal(divisor, 0), 0, divisor.like(1));
  return {quotient, small_to_integer(fma(whole, -divisor, kept), type)};
}

/// Of a 64-bit integer: zero if it fits in a type of its kind with that many bits.
Term excess(Term x, int bits) {
  const std::int64_t offset = is_signed_integer(x.type()) ? std::int64_t{1} << (bits - 1) : 0;
  return (x + offset).cast(DType::uint64) >> bits;
}

constexpr int small_bits = 48;
constexpr int digit_bits = 64 - small_bits;

/// Long division, for any 64-bit dividend and a divisor of `small_bits - digit_bits`.
Division divide_in_two_steps(Term a, Term b) {
  const auto [upper, carried] = divide_through_floats(a >> digit_bits, b);
  const auto [lower, rest] =
      divide_through_floats(carried << digit_bits | (a & ((1 << digit_bits) - 1)), b);
  return {(upper << digit_bits) + lower, rest};
}

Term divide_wide(Term a, Term b, Term Division::* part) {
  const auto of_large = [&] {
    return except_where(not_equal(excess(b, small_bits - digit_bits), 0),
                        divide_in_two_steps(a, b).*part,
                        [&] { return divide_integers(a, b).*part; });
  };
  return except_where(not_equal(excess(a, small_bits) | excess(b, small_bits), 0),
                      divide_through_floats(a, b).*part, of_large);
}

// `floor(a / b)` would be one too high wherever the division rounds up to an integer.
Division divide_floats(Term a, Term b) {
  const Term rest = a.apply(Op::fmod, b);
  const Term exact = equal(rest, 0);
  const Term rounded_up = ~exact & ((b < 0) ^ (rest < 0));
  const Term truncated = (a - rest) / b;
  const Term near_integer = select(rounded_up, truncated - 1, truncated);
  const Term below = near_integer.apply(Op::floor);
  const Term nearest = select(near_integer - below > 0.5, below + 1, below);

  const Term ratio = a / b;
  const Term ordinary = is_finite(a) & is_finite(b) & not_equal(b, 0);
  return {select(ordinary, copysign(nearest, ratio), ratio),
          select(exact, copysign(0, b), select(rounded_up, rest + b, rest))};
}

Term divide(Term a, Term b, Legality legality, Term Division::* part) {
  if (!is_integer(a.type())) return divide_floats(a, b).*part;
  // A compiler does better with a constant divisor.
  if (!legality.inline_math || a.builder().as_integer(b)) return divide_integers(a, b).*part;
  return itemsize(a.type()) < 8 ? divide_through_floats(a, b).*part : divide_wide(a, b, part);
}

}  // namespace

Term floor_divide(Term a, Term b, Legality legality) {
  return divide(a, b, legality, &Division::quotient);
}

Term remainder(Term a, Term b, Legality legality) {
  return divide(a, b, legality, &Division::remainder);
}

}  // namespace kiln::ir
