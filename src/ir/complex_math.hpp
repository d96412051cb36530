// Complex arithmetic and elementary functions, as formulas on the two parts.
#pragma once

#include "ir/term.hpp"

namespace kiln::ir {

/// Two float32 or two float64 terms.
struct Complex {
  Term real;
  Term imag;
};

inline Values parts_of(Complex z) { return {z.real, z.imag}; }

inline Complex select(Term condition, Complex a, Complex b) {
  return {select(condition, a.real, b.real), select(condition, a.imag, b.imag)};
}

/// `op(z)`, for an operation whose result is complex.
Complex complex_unary(Op op, Complex z);

/// `op(a, b)`, for an operation whose result is complex.
Complex complex_binary(Op op, Complex a, Complex b);

// The functions from which the others follow. They compute in their argument's precision, overflow
// only where the result does, and have the special values of the array API standard.

Complex exp(Complex z);
Complex expm1(Complex z);
Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);

// On a branch cut, the sign of zero chooses the side.

Complex sqrt(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex asin(Complex z);
Complex acos(Complex z);
Complex atanh(Complex z);

}  // namespace kiln::ir
