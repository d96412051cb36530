// The inline functions of the exponential family.
#include <array>
#include <cstdint>
#include <numbers>

#include "ir/inline_math.hpp"
#include "ir/math_parts.hpp"

namespace kiln::ir::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

/// `x = n ln 2 + r`.
struct Reduced {
  Term r;
  Term shifted;  ///< Holds `n + offset`.
};

Reduced reduce(Term x, int offset) {
  static constexpr std::array ln2_single = {0x1.62e42ep-1, 0x1.efa39ep-25};
  static constexpr std::array ln2_double = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  const auto [n, shifted] = nearest_multiple(x, log2e, offset);
  return {subtract_multiple(x, n, is_single(x) ? ln2_single : ln2_double), shifted};
}

/// Beyond this, `exp` is 0 or infinite with room to spare; within it, `scaled` has the range.
double exp_limit(Term x) { return by_type(x, 170, 1400); }

/// `x · 2^n`, where `shifted` holds n plus twice the bias. It takes two factors to reach both
/// overflow and the subnormals.
Term scaled(Term x, Term shifted) {
  const FloatFormat format = format_of(x);
  const Term half = bits_of(shifted) << (format.fraction_bits - 1);
  const Term first = half & format.bits_of(infinity);
  return x * first.bitcast(x.type()) * (half + half - first).bitcast(x.type());
}

/// For a function whose slope at 0 is 1, and whose formula would lose a subnormal's last bit.
Term keeping_tiny(Term x, Term result) { return select(abs(x) < 0x1p-60, x, result); }

/// Just above where `sinh` and `cosh` overflow.
double hyperbolic_limit(Term x) { return by_type(x, 89.5, 710.6); }

/// The terms of the addition theorems for `|x| = n ln 2 + r`. Those of the first angle are halved,
/// so that they cannot overflow before the result does.
struct Hyperbolic {
  Term half_sinh;
  Term half_cosh;
  Term sinh_r;
  Term cosh_r_less_one;
};

Hyperbolic hyperbolic_terms(Term x) {
  const FloatFormat format = format_of(x);
  const auto [r, shifted] = reduce(at_most(abs(x), hyperbolic_limit(x)), format.bias - 2);
  const Term rising = power_of_two(shifted);
  const Term falling =
      (format.bits_of(0x1p-2) * std::uint64_t{2} - bits_of(at_most(rising, 0x1p30)))
          .bitcast(x.type());
  const Term square = r * r;
  return {rising - falling, rising + falling, odd_series(r, polynomials::sinh),
          square * evaluate(square, polynomials::cosh)};
}

Term twice(Term x) { return x + x; }

/// `exp(r + rest)` for a reduced argument. Nothing large is rounded before the last step, so that a
/// power that the type can hold comes out exactly.
Term precise_exp(Term r, Term rest) {
  const Term leading = 1 + r;
  return leading + (fma(r * r, evaluate(r, polynomials::expm1), rest) + (1 - leading + r));
}

// The logarithm depends on the base alone, so a scalar base takes it once for all lanes.
Term power_of_magnitude(Term size, Term exponent) {
  const auto [high, low, estimate] = precise_log(size);
  // A base of 1 or an exponent of 0 gives 1, even if the other is NaN.
  const Term y = select(equal(size, 1), 0, exponent);
  const Term product = y * estimate;
  const Term bounded = within(select(equal(y, 0), 0, product), exp_limit(y));
  const auto [n, shifted] = nearest_multiple(bounded, log2e, 2 * format_of(y).bias);
  const Term r_high = fma(y, high, n * -short_ln2(y));
  const Term r_low = fma(y, low, n * -short_ln2_rest(y));
  const Term r = r_high + r_low;
  // Out of range, the scale alone decides, unless there is a NaN to pass on.
  const Term in_range = abs(product) <= exp_limit(y);
  return scaled(precise_exp(select(in_range, r, n - n), select(in_range, r_high - r + r_low, 0)),
                shifted);
}

}  // namespace

Term exp(Term x) {
  const auto [r, shifted] = reduce(within(x, exp_limit(x)), 2 * format_of(x).bias);
  return scaled(fma(fma(evaluate(r, polynomials::exp), r, 1), r, 1), shifted);
}

// 2^n expm1 r + (2^n - 1), halved so that 2^n cannot overflow before the result does.
Term expm1(Term x) {
  const Term bounded = at_most(at_least(x, -40), by_type(x, 88.9, 709.9));
  const auto [r, shifted] = reduce(bounded, format_of(x).bias - 1);
  const Term half = power_of_two(shifted);
  const Term small = fma(r * r, evaluate(r, polynomials::expm1), r);
  return keeping_tiny(x, twice(fma(half, small, half - 0.5)));
}

Term sinh(Term x) {
  const auto [s, c, sinh_r, cosh_r_less_one] = hyperbolic_terms(x);
  return keeping_tiny(x, flipped(twice(s + fma(c, sinh_r, s * cosh_r_less_one)), sign_of(x)));
}

Term cosh(Term x) {
  const auto [s, c, sinh_r, cosh_r_less_one] = hyperbolic_terms(x);
  return twice(c + fma(s, sinh_r, c * cosh_r_less_one));
}

// The addition theorem on x = n (ln 2) / 2 + r, where the first term's tanh is
// (2^n - 1) / (2^n + 1) and the second's is r / (r coth r).
Term tanh(Term x) {
  const Term bounded = within(x, by_type(x, 10, 20));
  const auto [n, shifted] = nearest_multiple(bounded, 2 * log2e, format_of(x).bias);
  const Term r = fma(n, -ln2 / 2, bounded);
  const Term r_coth_r = even_series(r, polynomials::coth);
  const Term power = power_of_two(shifted);
  const Term below = -(1 - power);  // As -0, it keeps the sign of a zero argument.
  const Term above = 1 + power;
  return fma(below, r_coth_r, above * r) / fma(above, r_coth_r, below * r);
}

// This form has one polynomial for the whole range, and cannot exceed 1.
Term erf(Term x) {
  const Term bounded = within(x, by_type(x, 3.95, 5.95));
  const Term t = fma(bounded, evaluate(bounded * bounded, polynomials::erf), bounded);
  return t / sqrt(fma(t, t, 1));
}

// Each choice rests on one comparison, since masks of several vectors are slow to combine.
Term pow(Term x, Term y) {
  const Term half = y * 0.5;
  const Term is_odd = equal(abs(half - half.apply(Op::round)), 0.5);
  const Term power = flipped(power_of_magnitude(abs(x), y), select(is_odd, sign_of(x), 0));
  const Term base_of_root = select(equal(y.apply(Op::trunc), y), 0, x);
  return nan_where(base_of_root + (x - x) < 0, power);  // The sum is NaN for -infinity.
}

}  // namespace kiln::ir::math
