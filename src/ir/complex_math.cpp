// Complex arithmetic and powers, and the functions that follow from others by symmetry.
#include "ir/complex_math.hpp"

#include <limits>
#include <numbers>
#include <stdexcept>

#include "core/format.hpp"
#include "ir/float_terms.hpp"

namespace kiln::ir {
namespace {

Complex multiply(Complex a, Complex b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

// Smith's method: dividing through by the divisor's larger part avoids squaring it.
Complex divide(Complex a, Complex b) {
  const Term mostly_real = abs(b.real) >= abs(b.imag);
  const Term larger = select(mostly_real, b.real, b.imag);
  const Term smaller = select(mostly_real, b.imag, b.real);
  const Term ratio = smaller / larger;
  const Term scale = 1 / (larger + smaller * ratio);
  const Term real = select(mostly_real, a.real + a.imag * ratio, a.real * ratio + a.imag);
  const Term imag = select(mostly_real, a.imag - a.real * ratio, a.imag * ratio - a.real);
  const Term by_zero = mostly_real & equal(larger, 0);
  return {select(by_zero, a.real * infinity, real * scale),
          select(by_zero, a.imag * infinity, imag * scale)};
}

Complex scale(Complex z, double factor) { return {z.real * factor, z.imag * factor}; }

/// `function(iz) / i`, for an odd function that is real on the real axis.
Complex rotated(Complex (*function)(Complex), Complex z) {
  const Complex result = function({z.imag, z.real});
  return {result.imag, result.real};
}

Complex acosh(Complex z) {
  const Complex angle = acos(z);
  return {abs(angle.imag), copysign(angle.real, z.imag)};
}

/// The exponent is a floating-point integer of small magnitude.
Complex power_by_squaring(Complex base, Term exponent) {
  const Complex one = {exponent.like(1), exponent.like(0)};
  const auto pair_at = [&](const Values& values, std::size_t index) {
    return Complex{exponent.like(values[index]), exponent.like(values[index + 1])};
  };
  const Values last = exponent.builder().while_(
      {one.real, one.imag, base.real, base.imag, abs(exponent).cast(DType::int32)},
      [&](const Values& carried) -> Value { return exponent.like(carried.back()) > 0; },
      [&](const Values& carried) -> Values {
        const Complex product = pair_at(carried, 0);
        const Complex square = pair_at(carried, 2);
        const Term bits = exponent.like(carried.back());
        // Multiplying by 1 + 0i would turn an infinity into NaN.
        const Term is_one = equal(product.real, 1) & equal(product.imag, 0);
        const Complex next =
            select(equal(bits & 1, 0), product, select(is_one, square, multiply(product, square)));
        const Complex next_square = multiply(square, square);
        return {next.real, next.imag, next_square.real, next_square.imag, bits >> 1};
      });
  return select(exponent < 0, divide(one, pair_at(last, 0)), pair_at(last, 0));
}

// As in NumPy, small integer powers are products, and so are exact where they can be.
Complex power(Complex base, Complex exponent) {
  const Term n = exponent.real;
  const Term is_small_integer =
      equal(exponent.imag, 0) & equal(n.apply(Op::trunc), n) & (abs(n) < 100);
  const Values parts = n.builder().if_(
      is_small_integer,
      [&] { return parts_of(power_by_squaring(base, select(is_small_integer, n, 0))); },
      [&] { return parts_of(exp(multiply(exponent, log(base)))); });

  const Term of_zero = select(n > 0, n.like(0), std::numeric_limits<double>::quiet_NaN());
  const Term zero_base = equal(base.real, 0) & equal(base.imag, 0);
  const Term zero_exponent = equal(n, 0) & equal(exponent.imag, 0);
  return select(zero_base & ~zero_exponent, Complex{of_zero, of_zero},
                Complex{n.like(parts[0]), n.like(parts[1])});
}

}  // namespace

Complex complex_unary(Op op, Complex z) {
  switch (op) {
    case Op::negate:
    case Op::round: return {z.real.apply(op), z.imag.apply(op)};
    case Op::sqrt: return sqrt(z);
    case Op::exp: return exp(z);
    case Op::expm1: return expm1(z);
    case Op::log: return log(z);
    case Op::log1p: return log1p(z);
    case Op::log2: return scale(log(z), std::numbers::log2e);
    case Op::log10: return scale(log(z), std::numbers::log10e);
    case Op::sin: return rotated(sinh, z);
    case Op::cos: return cosh({-z.imag, z.real});
    case Op::tan: return rotated(tanh, z);
    case Op::asin: return asin(z);
    case Op::acos: return acos(z);
    case Op::atan: return rotated(atanh, z);
    case Op::sinh: return sinh(z);
    case Op::cosh: return cosh(z);
    case Op::tanh: return tanh(z);
    case Op::asinh: return rotated(asin, z);
    case Op::acosh: return acosh(z);
    case Op::atanh: return atanh(z);
    default: fail<std::logic_error>("legalise: {} takes no complex operand", info(op).name);
  }
}

Complex complex_binary(Op op, Complex a, Complex b) {
  switch (op) {
    case Op::add:
    case Op::subtract: return {a.real.apply(op, b.real), a.imag.apply(op, b.imag)};
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::pow: return power(a, b);
    default: fail<std::logic_error>("legalise: {} takes no complex operands", info(op).name);
  }
}

}  // namespace kiln::ir
