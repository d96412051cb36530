// The inline functions that split their argument into an exponent and a significand.
#include <cstdint>
#include <limits>
#include <numbers>

#include "ir/inline_math.hpp"
#include "ir/math_parts.hpp"

namespace kiln::ir::math {
namespace {

using std::numbers::ln2;

/// `2^exponent · m`, with m within a factor √2 of 1.
struct Split {
  Term exponent;
  Term m;
};

/// Of a positive normal number, with `bias` taken from its exponent's field.
Split split(Term x, Term bias) {
  const FloatFormat format = format_of(x);
  const std::int64_t lowest = format.bits_of(std::numbers::sqrt2 / 2);
  const std::int64_t fraction = format.bits_of(format.smallest_normal()) - 1;
  const Term bits = bits_of(x) + (format.bits_of(1) - lowest);
  // The field goes into the last places of a number, as AVX2 converts no 64-bit integer.
  const Term field = (bits >> format.fraction_bits | format.bits_of(1 / format.epsilon()));
  return {field.bitcast(x.type()) - bias, ((bits & fraction) + lowest).bitcast(x.type())};
}

/// What `split` needs for a number as it is.
double plain_bias(Term x) { return 1 / format_of(x).epsilon() + format_of(x).bias; }

// Where the logarithm is infinite or NaN, so is the exponent, and m is still a number.
Split split_any(Term x) {
  const FloatFormat format = format_of(x);
  const std::int64_t smallest = format.bits_of(format.smallest_normal());
  const auto unusual = [&]() -> Values {
    // A subnormal is scaled up by giving it the exponent of 1, and taking that 1 away again.
    const Term scaled = (bits_of(x) | format.bits_of(1)).bitcast(x.type()) - 1;
    const Term of_special = select(equal(x, 0), infinity, -sqrt(x));
    const Term is_subnormal = bits_of(x) - 1 < smallest;
    const auto [exponent, m] =
        split(scaled, select(is_subnormal, plain_bias(x) + format.bias - 1, of_special));
    return {exponent, m};
  };
  const Split usual = split(x, x.like(plain_bias(x)));
  const Values parts = x.builder().if_(bits_of(x) - smallest >= format.bits_of(infinity) - smallest,
                                       unusual, [&] { return Values{usual.exponent, usual.m}; });
  return {x.like(parts[0]), x.like(parts[1])};
}

/// `log(1 + f) = f + s · rest`.
struct Series {
  Term s;
  Term rest;
};

// With s = f / (2 + f), the logarithm is 2s + s³ P(s²). Writing 2s as f - sf leaves the division's
// error in a small term.
Series series(Term f, Term two_plus_f) {
  const Term s = f / two_plus_f;
  const Term square = s * s;
  return {s, fma(square, evaluate(square, polynomials::log), -f)};
}

Term natural(Term exponent, Term f, Term two_plus_f) {
  const auto [s, rest] = series(f, two_plus_f);
  return fma(exponent, ln2, fma(s, rest, f));
}

/// `factor · log m + addend`.
Term in_base(Term m, double factor, Term addend) {
  const Term f = m - 1;
  const auto [s, rest] = series(f, m + 1);
  return fma(f, factor, fma(s * factor, rest, addend));
}

/// `x` where that is infinity or NaN, and otherwise its logarithm.
Term unless_unbounded(Term logarithm, Term x) {
  const double largest =
      by_type(x, std::numeric_limits<float>::max(), std::numeric_limits<double>::max());
  return at_least(x - largest, logarithm);
}

/// `log(1 + x) + doublings · ln 2` for x above -1, but for its limits and the sign of a zero.
Term log_of_one_plus(Term x, Term doublings) {
  const FloatFormat format = format_of(x);
  const Term sum = 1 + x;
  const auto [exponent, m] = split(sum, plain_bias(x) - doublings);
  // What the sum lost is scaled as its significand was. The scale wraps only where nothing is lost.
  const Term scale = (bits_of(m) - bits_of(sum) + format.bits_of(1)).bitcast(x.type());
  const Term f = fma(x - (sum - 1), at_least(scale, 0), m - 1);
  return natural(exponent, f, f + 2);
}

/// For x that is not negative.
Term log_of_one_plus_positive(Term x, Term doublings) {
  return unless_unbounded(log_of_one_plus(x, doublings), x);
}

/// Beyond this, both `asinh x` and `acosh x` are `log 2x`.
constexpr double large = 0x1p30;

Term one_where(Term condition, Term like) { return select(condition, like.like(1), 0); }

}  // namespace

Term log(Term x) {
  const auto [exponent, m] = split_any(x);
  return natural(exponent, m - 1, m + 1);
}

Term log2(Term x) {
  const auto [exponent, m] = split_any(x);
  return in_base(m, std::numbers::log2e, x.like(-0.0)) + exponent;
}

// log10 2 comes in two parts, so that powers of ten give integers.
Term log10(Term x) {
  const auto [exponent, m] = split_any(x);
  const Term low = exponent * by_type(x, 0x1.09f7ap-26, 0x1.e623e2566b02ep-55);
  return fma(exponent, by_type(x, 0x1.344134p-2, 0x1.34413509f79fep-2),
             in_base(m, std::numbers::log10e, low));
}

Term log1p(Term x) {
  const Term logarithm = bits_of(log_of_one_plus(x, x.like(0))) | sign_of(x);
  return nan_where(
      x < -1, select(equal(x, -1), -infinity, unless_unbounded(logarithm.bitcast(x.type()), x)));
}

Term asinh(Term x) {
  const Term size = abs(x);
  const Term is_large = size > large;
  const Term excess = size * size / (1 + sqrt(fma(size, size, 1)));
  return flipped(
      log_of_one_plus_positive(size + select(is_large, -1, excess), one_where(is_large, x)),
      sign_of(x));
}

Term acosh(Term x) {
  const Term above = x - 1;
  const Term is_large = x > large;
  const Term root = sqrt(fma(above, above, above + above));
  return nan_where(
      x < 1, log_of_one_plus_positive(above + select(is_large, 0, root), one_where(is_large, x)));
}

// (1 + a) / (1 - a) - 1 is 2a + 2a² / (1 - a), in which the division's error counts for less.
Term atanh(Term x) {
  const Term size = abs(x);
  const Term twice = size + size;
  const Term logarithm = log_of_one_plus_positive(fma(twice, size / (1 - size), twice), x.like(0));
  return nan_where(size > 1, flipped(logarithm * 0.5, sign_of(x)));
}

// With u = 2f / (2 + f), log m is u + u³/12 + u⁵ P(u²). The first two terms are kept to twice the
// precision: each `fma` that ends in a negation recovers what a rounding lost.
PreciseLog precise_log(Term x) {
  const auto [exponent, m] = split_any(x);
  const Term f = m - 1;
  const Term inverse = 1 / fma(m, 0.5, 0.5);
  const Term u = f * inverse;
  const Term u_rest = fma(u, fma(m, -0.5, 0.5), f - u) * inverse;
  const Term square = u * u;
  const Term cube = square * u;
  const Term cube_rest = fma(fma(u, u, -square), u, fma(square, u, -cube));

  const Term linear = fma(exponent, short_ln2(x), u);
  const Term high = fma(cube, 1.0 / 12, linear);
  const Term lost = (fma(exponent, short_ln2(x), -linear) + u) + fma(cube, 1.0 / 12, linear - high);
  const double twelfth_rest = by_type(x, -0x1.555556p-29, 0x1.5555555555555p-58);
  Term low = fma(exponent, short_ln2_rest(x), lost + u_rest);
  low = fma(fma(square * 3, u_rest, cube_rest), 1.0 / 12, low);
  const Term tail = fma(square, evaluate(square, polynomials::precise_log), twelfth_rest);
  return {high, fma(cube, tail, low), fma(cube, tail, high)};
}

}  // namespace kiln::ir::math
