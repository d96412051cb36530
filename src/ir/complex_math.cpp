// Complex arithmetic.
#include "ir/complex_math.hpp"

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

}  // namespace

Complex complex_unary(Op op, Complex z) {
  switch (op) {
    case Op::negate:
    case Op::round: return {z.real.apply(op), z.imag.apply(op)};
    default: fail<std::logic_error>("legalise: {} takes no complex operand", info(op).name);
  }
}

Complex complex_binary(Op op, Complex a, Complex b) {
  switch (op) {
    case Op::add:
    case Op::subtract: return {a.real.apply(op, b.real), a.imag.apply(op, b.imag)};
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    default: fail<std::logic_error>("legalise: {} takes no complex operands", info(op).name);
  }
}

}  // namespace kiln::ir
