// Complex arithmetic and elementary functions, as formulas on the two parts.
#pragma once

#include "ir/term.hpp"

namespace kiln::ir {

/// Two float32 or two float64 terms.
struct Complex {
  Term real;
  Term imag;
};

/// `op(z)`, for an operation whose result is complex.
Complex complex_unary(Op op, Complex z);

/// `op(a, b)`, for an operation whose result is complex.
Complex complex_binary(Op op, Complex a, Complex b);

}  // namespace kiln::ir
