// The inline circular functions, their inverses, and `hypot`.
#include <array>
#include <cstdint>
#include <numbers>

#include "ir/inline_math.hpp"
#include "ir/math_parts.hpp"

namespace kiln::ir::math {
namespace {

using std::numbers::pi;

/// `x - n · fraction · π`, where the fraction is a power of two. All parts of π are positive, so
/// that -0 stays -0.
Term subtract_turns(Term x, Term n, double fraction) {
  std::array parts = {by_type(x, 0x1.921fb4p1, 0x1.921fb54442d18p1),
                      by_type(x, 0x1.4442dp-23, 0x1.1a62633145c06p-53),
                      by_type(x, 0x1.84698ap-47, 0x1.c1cd129024e09p-106)};
  for (double& part : parts) part *= fraction;
  return subtract_multiple(x, n, parts);
}

/// Three parts of π are too few for a huge argument, which goes to the library.
Term except_if_huge(Op op, Term x, Term usual) {
  return except_where(abs(x) > by_type(x, 0x1p16, 0x1p40), usual, [&] { return x.apply(op); });
}

/// A sign bit where `shifted` holds an odd integer.
Term parity_of(Term shifted) { return bits_of(shifted) << (format_of(shifted).width - 1); }

/// `sin(x - nπ)`, negated if `shifted` holds an odd integer.
Term reduced_sine(Term x, Term n, Term shifted) {
  const Term r = subtract_turns(x, n, 1);
  const Term square = r * r;
  const Term cube = fma(square, r, 0);  // Never -0, so that a sine of -0 stays -0.
  return flipped(within(fma(cube, evaluate(square, polynomials::sin), r), 1), parity_of(shifted));
}

/// `asin |x|` where that is below 1/2, and half of `acos |x|` elsewhere.
Term reduced_arcsine(Term x) {
  const Term size = abs(x);
  const Term reflected = fma(size, -0.5, 0.5);
  const Term square = at_most(reflected, x * x);
  const Term s = at_most(sqrt(reflected), size);
  return fma(s * square, evaluate(square, polynomials::asin), s);
}

/// `quarters · π/2 + angle`.
Term plus_quarter_turns(Term angle, Term quarters) {
  return fma(quarters, by_type(angle, 0x1.921fb4p0, 0x1.921fb54442d18p0),
             fma(quarters, by_type(angle, 0x1.4442d2p-24, 0x1.1a62633145c07p-54), angle));
}

/// A sign bit where the condition holds.
Term sign_where(Term condition, Term like) {
  return bits_of(select(condition, like.like(-0.0), 0));
}

}  // namespace

Term sin(Term x) {
  const auto [n, shifted] = nearest_multiple(x, 1 / pi, 0);
  return except_if_huge(Op::sin, x, reduced_sine(x, n, shifted));
}

Term cos(Term x) {
  const double rounder = 1.5 / format_of(x).epsilon();
  const Term shifted = fma(x, 1 / pi, 0.5) + rounder;
  return except_if_huge(Op::cos, x, reduced_sine(x, shifted - rounder - 0.5, shifted));
}

// r cot r needs fewer terms than tan r, and odd quadrants need a division anyway.
Term tan(Term x) {
  const auto [n, shifted] = nearest_multiple(x, 2 / pi, 0);
  const Term r = subtract_turns(x, n, 0.5);
  const Term c = even_series(r, polynomials::cot);
  const Term is_odd = not_equal(parity_of(shifted), 0);
  return except_if_huge(Op::tan, x,
                        flipped(select(is_odd, c, r) / select(is_odd, r, c), parity_of(shifted)));
}

Term asin(Term x) {
  const Term angle = reduced_arcsine(x);
  return flipped(select(abs(x) < 0.5, angle, fma(angle, -2, pi / 2)), sign_of(x));
}

Term acos(Term x) {
  const Term angle = flipped(reduced_arcsine(x), sign_of(x));
  return select(abs(x) < 0.5, pi / 2 - angle, fma(angle, 2, select(x < 0, x.like(pi), 0)));
}

Term atan(Term x) {
  const Term size = abs(x);
  const Term is_steep = size > 1;
  const Term angle = odd_series(select(is_steep, -1 / size, size), polynomials::atan);
  return flipped(plus_quarter_turns(angle, select(is_steep, x.like(1), 0)), sign_of(x));
}

Term atan2(Term y, Term x) {
  const Term rise = abs(y);
  const Term run = abs(x);
  const Term is_steep = rise > run;
  const Term ratio = at_most(rise, run) / at_least(run, rise);
  // Two zeros, or two infinities, have no ratio.
  const Term slope = select(equal(rise, run), select(run > 0, x.like(1), 0), ratio);
  const Term angle = odd_series(slope, polynomials::atan);
  const Term quarters = 1 - select(is_steep, 0, flipped(x.like(1), sign_of(x)));
  const Term turned = flipped(angle, sign_where(is_steep, x) ^ sign_of(x));
  return flipped(plus_quarter_turns(turned, quarters), sign_of(y));
}

// The two highest bits of the larger exponent choose a scale at which its square is a normal
// number.
Term hypot(Term x, Term y) {
  const FloatFormat format = format_of(x);
  const Term larger = at_least(abs(x), abs(y));
  const Term smaller = at_most(abs(y), abs(x));
  const std::uint64_t eighth = std::uint64_t{1} << static_cast<unsigned>(format.width - 4);
  const Term up = (bits_of(larger) & 6 * eighth) + eighth;
  const Term down = (format.bits_of(1) * std::uint64_t{2} - up).bitcast(x.type());
  // An infinity prevails over a NaN, which may have ended up on either side.
  const Term a = select(equal(smaller, infinity), smaller, larger) * down;
  const Term b = select(equal(larger, infinity), larger, smaller) * down;
  return sqrt(fma(a, a, b * b)) * up.bitcast(x.type());
}

}  // namespace kiln::ir::math
