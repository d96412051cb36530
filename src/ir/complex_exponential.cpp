// The complex exponential and hyperbolic functions.
#include <cmath>

#include "ir/complex_math.hpp"
#include "ir/float_terms.hpp"

namespace kiln::ir {
namespace {

/// `exp(x)` may overflow where its product with a sine does not, so up to two constant factors are
/// taken out of it. What remains is still so large that its sinh and cosh are half its exp.
class SplitExponent {
 public:
  explicit SplitExponent(Term x)
      : step_(is_single(x) ? 60 : 600),
        once_(x > step_ + margin),
        twice_(x > 2 * step_ + margin),
        rest_(x - select(twice_, 2 * step_, select(once_, x.like(step_), 0))) {}

  /// `op(x) * factor`, for `exp`, `sinh` or `cosh`.
  Term times(Op op, Term factor) const {
    const Term large = factor.like(std::exp(step_));
    return factor * select(once_, large, 1) * select(twice_, large, 1) * rest_.apply(op);
  }

 private:
  static constexpr double margin = 20;

  double step_;
  Term once_;
  Term twice_;
  Term rest_;
};

/// Where the imaginary part is infinite or NaN, and so gives no direction.
Term lacks_angle(Complex z) { return ~is_finite(z.imag); }

}  // namespace

Complex exp(Complex z) {
  const auto [x, y] = z;
  const SplitExponent exponent(x);
  const Term real = exponent.times(Op::exp, y.apply(Op::cos));
  const Term imag = exponent.times(Op::exp, y.apply(Op::sin));
  return {select(is_infinite(x) & lacks_angle(z), select(x < 0, 0, x), real),
          select(equal(y, 0) | (equal(x, -infinity) & lacks_angle(z)), copysign(0, y), imag)};
}

Complex expm1(Complex z) {
  const auto [x, y] = z;
  const Complex whole = exp(z);
  const Term half_sine = (y * 0.5).apply(Op::sin);
  const Term small = x.apply(Op::expm1) * y.apply(Op::cos) + (0 - 2 * half_sine * half_sine);
  return {select(abs(x) < 1, small, whole.real - 1), whole.imag};
}

Complex sinh(Complex z) {
  const auto [x, y] = z;
  const SplitExponent exponent(abs(x));
  const Term real = exponent.times(Op::sinh, y.apply(Op::cos)) * copysign(1, x);
  const Term imag = exponent.times(Op::cosh, y.apply(Op::sin));
  return {select((equal(x, 0) | is_infinite(x)) & lacks_angle(z), x, real),
          select(equal(y, 0), y, imag)};
}

Complex cosh(Complex z) {
  const auto [x, y] = z;
  const SplitExponent exponent(abs(x));
  const Term real = exponent.times(Op::cosh, y.apply(Op::cos));
  const Term imag = exponent.times(Op::sinh, y.apply(Op::sin));
  const Term is_real = equal(y, 0) | (equal(x, 0) & lacks_angle(z));
  return {select(is_infinite(x) & lacks_angle(z), infinity, real),
          select(is_real, copysign(0, y), imag) * copysign(1, x)};
}

// Kahan's form, in which nothing cancels.
Complex tanh(Complex z) {
  const auto [x, y] = z;
  const Term tangent = y.apply(Op::tan);
  const Term secant_squared = 1 + tangent * tangent;
  const Term s = x.apply(Op::sinh);
  const Term denominator = 1 + secant_squared * s * s;
  const Complex near = {secant_squared * sqrt(1 + s * s) * s / denominator, tangent / denominator};

  const Term decay = (-abs(x)).apply(Op::exp);
  const Complex far = {copysign(1, x), 4 * tangent / secant_squared * decay * decay};
  const Term is_far = (abs(x) > (is_single(x) ? 10 : 20)) & (is_finite(y) | is_infinite(x));
  const Complex result = select(is_far, far, near);
  return {select(equal(x, 0), x, result.real),
          select(equal(y, 0) | is_infinite(x), copysign(0, y), result.imag)};
}

}  // namespace kiln::ir
