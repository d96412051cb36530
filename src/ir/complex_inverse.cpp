// The complex square root, logarithms and inverse trigonometric functions.
#include <cmath>
#include <numbers>

#include "ir/complex_math.hpp"
#include "ir/float_terms.hpp"

namespace kiln::ir {
namespace {

using std::numbers::ln2;

Term hypot(Term x, Term y) { return x.apply(Op::hypot, y); }
Term atan2(Term y, Term x) { return y.apply(Op::atan2, x); }

/// Whether either part's magnitude is above the limit.
Term exceeds(Complex z, double limit) { return (abs(z.real) > limit) | (abs(z.imag) > limit); }

/// Where 1 is lost beside z, and the asymptotic forms are exact.
Term is_huge(Complex z) { return exceeds(z, 1 / format_of(z.real).epsilon()); }

/// Scaling by 2 to the power of this, up or down, keeps |z| from overflowing or being subnormal.
constexpr int rescaling = 60;

/// Chooses by whether z is near overflow, near the subnormals, or neither.
Term by_size(Complex z, double if_large, double if_small, double otherwise) {
  const double small = std::ldexp(format_of(z.real).smallest_normal(), 4);
  return select(exceeds(z, 1 / small), if_large,
                select(exceeds(z, small), z.real.like(otherwise), if_small));
}

Complex rescaled(Complex z) {
  const Term scale = by_size(z, std::ldexp(1.0, -rescaling), std::ldexp(1.0, rescaling), 1);
  return {z.real * scale, z.imag * scale};
}

/// A rounded result and what the rounding lost.
struct Exact {
  Term value;
  Term error;
};

Exact exact_square(Term x) { return {x * x, fma(x, x, -(x * x))}; }

Exact exact_sum(Term a, Term b) {
  const Term sum = a + b;
  const Term part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

/// `offset + |z|²`, accurate even where nearly all of it cancels.
Term norm_plus(Complex z, Term offset) {
  const Exact xx = exact_square(z.real);
  const Exact yy = exact_square(z.imag);
  const Exact norm = exact_sum(xx.value, yy.value);
  Exact total = exact_sum(norm.value, offset);
  for (const Term lost : {norm.error, xx.error, yy.error}) {
    const Exact next = exact_sum(total.value, lost);
    total = {next.value, total.error + next.error};
  }
  return total.value + total.error;
}

/// `log z`, given `|z|² - 1`, which is used only near the unit circle.
Complex log_with(Complex z, Term norm_less_one) {
  const Complex scaled = rescaled(z);
  const Term far = hypot(scaled.real, scaled.imag).apply(Op::log) +
                   by_size(z, rescaling * ln2, -rescaling * ln2, 0);
  const Term is_near = exceeds(z, 0.5) & ~exceeds(z, 2);
  return {select(is_near, 0.5 * norm_less_one.apply(Op::log1p), far), atan2(z.imag, z.real)};
}

/// What Kahan's formulas for `asin` and `acos` share. Both roots are for the upper half-plane.
struct ArcParts {
  Complex below;  ///< `sqrt(1 - z)`
  Complex above;  ///< `sqrt(1 + z)`
  Term height;    ///< The imaginary part of `asin z`.
};

ArcParts arc_parts(Complex z) {
  const auto [x, y] = z;
  const Complex below = sqrt(Complex{1 - x, -abs(y)});
  const Complex above = sqrt(Complex{1 + x, abs(y)});
  const Term product = below.real * above.imag - below.imag * above.real;
  const Term height = select(is_huge(z), hypot(x * 0.5, y * 0.5), product).apply(Op::asinh) +
                      select(is_huge(z), x.like(ln2), 0);
  return {below, above, copysign(height, y)};
}

}  // namespace

Complex sqrt(Complex z) {
  const auto [x, y] = z;
  const Complex scaled = rescaled(z);
  const Term root = sqrt((abs(scaled.real) + hypot(scaled.real, scaled.imag)) * 0.5) *
                    by_size(z, std::ldexp(1.0, rescaling / 2), std::ldexp(1.0, -rescaling / 2), 1);
  const Term larger = select(is_infinite(y), infinity, root);
  const Term smaller = select(is_infinite(y) | equal(root, 0), larger, abs(y) / (2 * root));
  return {select(x < 0, smaller, larger), copysign(select(x < 0, larger, smaller), y)};
}

Complex log(Complex z) { return log_with(z, norm_plus(z, z.real.like(-1))); }

Complex log1p(Complex z) { return log_with({1 + z.real, z.imag}, norm_plus(z, 2 * z.real)); }

Complex asin(Complex z) {
  const auto [x, y] = z;
  const auto [below, above, height] = arc_parts(z);
  const Term cosine = select(is_huge(z), abs(y), below.real * above.real - below.imag * above.imag);
  return {select(equal(x, 0), x, atan2(x, cosine)), height};
}

Complex acos(Complex z) {
  const auto [x, y] = z;
  const auto [below, above, height] = arc_parts(z);
  const Term angle =
      atan2(select(is_huge(z), abs(y), below.real), select(is_huge(z), x, above.real)) *
      select(is_huge(z), x.like(1), 2);
  return {select(equal(x, 0), std::numbers::pi / 2, angle), -height};
}

Complex atanh(Complex z) {
  const Term x = abs(z.real);
  const Term y = z.imag;
  const Term gap = 1 - x;
  const Complex ordinary = {0.25 * (4 * x / (gap * gap + y * y)).apply(Op::log1p),
                            0.5 * atan2(2 * y, gap * (1 + x) - y * y)};

  const Term half_size = hypot(x * 0.5, y * 0.5);
  const Complex reciprocal = {
      select(is_infinite(half_size), 0, x / half_size * 0.25 / half_size),
      select(is_nan(half_size) | is_nan(y), x + y, copysign(std::numbers::pi / 2, y))};
  const Complex result = select(is_huge(z), reciprocal, ordinary);

  // Beside the pole, y² may underflow.
  const Term at_pole = equal(gap, 0) & (abs(y) < format_of(y).epsilon());
  const Term real = select(at_pole, 0.5 * (ln2 - abs(y).apply(Op::log)), result.real);
  return {copysign(select(equal(x, 0), 0, real), z.real), result.imag};
}

}  // namespace kiln::ir
