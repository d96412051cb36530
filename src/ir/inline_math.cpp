// Reduces each function's argument to a short interval, in operations that every vector unit has.
#include "ir/inline_math.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>

#include "ir/float_terms.hpp"
#include "ir/polynomials.hpp"

namespace kiln::ir {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

/// Horner's rule on every `stride`th coefficient.
Term horner(Term x, std::span<const double> coefficients, std::size_t stride) {
  if (coefficients.size() <= stride) return x.like(coefficients.front());
  return fma(horner(x, coefficients.subspan(stride), stride), x, coefficients.front());
}

// A long polynomial's even and odd terms are summed side by side, which halves the latency.
Term evaluate(Term x, std::span<const double> coefficients) {
  if (coefficients.size() < 8) return horner(x, coefficients, 1);
  const Term square = x * x;
  const Term tail = fma(horner(square, coefficients.subspan(2), 2), x,
                        horner(square, coefficients.subspan(1), 2));
  return fma(tail, x, coefficients.front());
}

template <std::size_t Singles, std::size_t Doubles>
Term evaluate(Term x, const polynomials::Fit<Singles, Doubles>& fit) {
  return is_single(x) ? evaluate(x, std::span(fit.float32)) : evaluate(x, std::span(fit.float64));
}

// Each of these is one instruction, and lets a NaN through.
Term at_most(Term x, double limit) { return select(x > limit, limit, x); }
Term at_least(Term x, double limit) { return select(x < limit, limit, x); }
Term within(Term x, double limit) { return at_most(at_least(x, -limit), limit); }

Term bits_of(Term x) { return x.bitcast(format_of(x).bits_type); }

/// A number whose last place is 1, so that adding to it rounds to an integer. The sum's low bits
/// are that integer plus the exponent bias.
double rounder(Term x) { return 1.5 / format_of(x).epsilon() + format_of(x).bias; }

/// 2^n, given `rounder + n`.
Term power_of_two(Term shifted) {
  return (bits_of(shifted) << format_of(shifted).fraction_bits).bitcast(shifted.type());
}

/// `x - n * constant`, where the parts add up to the constant and the first difference is exact.
Term subtract_multiple(Term x, Term n, std::span<const double> parts) {
  for (const double part : parts) x = fma(n, -part, x);
  return x;
}

// exp x = exp r · 2^n · 2^n. Two equal factors reach both overflow and the subnormals, and cost
// less than the longer polynomial adds. The argument is at most `exp_limit` in magnitude.
Term exp_of_bounded(Term x) {
  static constexpr std::array ln4_single = {0x1.62e42ep0, 0x1.efa39ep-24};
  static constexpr std::array ln4_double = {0x1.62e42fefa39efp0, 0x1.abc9e3b39803fp-55};
  const Term shifted = fma(x, 0.5 / ln2, rounder(x));
  const Term r = subtract_multiple(x, shifted - rounder(x), is_single(x) ? ln4_single : ln4_double);
  const Term scale = power_of_two(shifted);
  return fma(fma(evaluate(r, polynomials::exp), r, 1), r, 1) * scale * scale;
}

double exp_limit(Term x) { return is_single(x) ? 170 : 1400; }

Term exp(Term x) { return exp_of_bounded(within(x, exp_limit(x))); }

/// The exponent field of `bits`, less the bias, as a number of the type of `x`.
Term exponent_of(Term bits, Term x) {
  const FloatFormat format = format_of(x);
  const Term field = bits >> format.fraction_bits;
  if (is_single(x)) return (field.bitcast(DType::int32) - format.bias).cast(x.type());
  // Before AVX-512, no vector instruction converts a 64-bit integer.
  return (field | format.bits_of(0x1p52)).bitcast(x.type()) - (0x1p52 + format.bias);
}

// x = 2^n · m, with m within a factor √2 of 1. With f = m - 1 and s = f / (m + 1),
// log m = 2s + s³ P(s²); writing 2s as f - sf leaves the division's error in a small term.
Term log(Term x) {
  const FloatFormat format = format_of(x);
  const std::int64_t lowest = format.bits_of(std::numbers::sqrt2 / 2);
  const std::int64_t smallest = format.bits_of(format.smallest_normal());
  const Term bits = bits_of(x) + (format.bits_of(1) - lowest);
  const Term m = ((bits & (smallest - 1)) + lowest).bitcast(x.type());
  const Term f = m - 1;
  const Term s = f / (m + 1);
  const Term square = s * s;
  const Term log_m = fma(s, fma(square, evaluate(square, polynomials::log), -f), f);

  const Term not_positive_normal = bits_of(x) - smallest >= format.bits_of(infinity) - smallest;
  return except_where(not_positive_normal, fma(exponent_of(bits, x), ln2, log_m),
                      [&] { return x.apply(Op::log); });
}

// The addition theorem on x = n (ln 2) / 2 + r, where the first term's tanh is
// (2^n - 1) / (2^n + 1) and the second's is r / (r coth r).
Term tanh(Term argument) {
  const Term x = within(argument, is_single(argument) ? 10 : 20);
  const Term shifted = fma(x, 2 / ln2, rounder(x));
  const Term r = fma(shifted - rounder(x), -ln2 / 2, x);
  const Term square = r * r;
  const Term r_coth_r = fma(square, evaluate(square, polynomials::coth), 1);
  const Term power = power_of_two(shifted);
  const Term below = -(1 - power);  // As -0, it keeps the sign of a zero argument.
  const Term above = 1 + power;
  return fma(below, r_coth_r, above * r) / fma(above, r_coth_r, below * r);
}

/// `sin(x - nπ)`, negated if `shifted` holds an odd integer. Large arguments go to `op`.
Term reduced_sine(Op op, Term x, Term n, Term shifted) {
  // All parts are positive, so that -0 stays -0.
  static constexpr std::array pi_single = {0x1.921fb4p1, 0x1.4442dp-23, 0x1.84698ap-47};
  static constexpr std::array pi_double = {0x1.921fb54442d18p1, 0x1.1a62633145c06p-53,
                                           0x1.c1cd129024e09p-106};
  const Term r = subtract_multiple(x, n, is_single(x) ? pi_single : pi_double);
  const Term square = r * r;
  const Term cube = fma(square, r, 0);  // Never -0, for the same reason.
  const Term sine = within(fma(cube, evaluate(square, polynomials::sin), r), 1);
  const Term sign = bits_of(shifted) << (format_of(x).width - 1);
  return except_where(abs(x) > (is_single(x) ? 0x1p16 : 0x1p40),
                      (bits_of(sine) ^ sign).bitcast(x.type()), [&] { return x.apply(op); });
}

/// Like `rounder`, but even.
double parity_rounder(Term x) { return 1.5 / format_of(x).epsilon(); }

Term sin(Term x) {
  const Term shifted = fma(x, 1 / pi, parity_rounder(x));
  return reduced_sine(Op::sin, x, shifted - parity_rounder(x), shifted);
}

Term cos(Term x) {
  const Term shifted = fma(x, 1 / pi, 0.5) + parity_rounder(x);
  return reduced_sine(Op::cos, x, shifted - parity_rounder(x) - 0.5, shifted);
}

/// `asin |x|` where that is below 1/2, and half of `acos |x|` elsewhere.
Term reduced_arcsine(Term x) {
  const Term size = abs(x);
  const Term direct = x * x;
  const Term reflected = fma(size, -0.5, 0.5);
  const Term root = sqrt(reflected);
  const Term square = select(direct < reflected, direct, reflected);
  const Term s = select(size < root, size, root);
  return fma(s * square, evaluate(square, polynomials::asin), s);
}

Term asin(Term x) {
  const Term angle = reduced_arcsine(x);
  return copysign(select(abs(x) < 0.5, angle, fma(angle, -2, pi / 2)), x);
}

Term acos(Term x) {
  const Term angle = copysign(reduced_arcsine(x), x);
  return select(abs(x) < 0.5, pi / 2 - angle, fma(angle, 2, select(x < 0, x.like(pi), 0)));
}

Term erf(Term x) {
  const Term size = at_most(abs(x), is_single(x) ? 4 : 6);
  const Term middle = fma(size, evaluate(size * size, polynomials::erf), size);
  const Term tail = 1 - exp_of_bounded(evaluate(size - 1, polynomials::erf_tail));
  return copysign(select(size < 1, middle, tail), x);
}

}  // namespace

Formula inline_formula(Op op) {
  switch (op) {
    case Op::exp: return exp;
    case Op::log: return log;
    case Op::tanh: return tanh;
    case Op::sin: return sin;
    case Op::cos: return cos;
    case Op::asin: return asin;
    case Op::acos: return acos;
    case Op::erf: return erf;
    default: return nullptr;
  }
}

}  // namespace kiln::ir
