// The math functions as polynomials, for processors that have a fused multiply-add.
#pragma once

#include "ir/term.hpp"

/// Each takes and gives float32 or float64, and uses only operations that every vector unit has.
/// `sin`, `cos` and `tan` leave huge arguments to the library operation.
namespace kiln::ir::math {

Term exp(Term x);
Term expm1(Term x);
Term sinh(Term x);
Term cosh(Term x);
Term tanh(Term x);
Term erf(Term x);
Term pow(Term x, Term y);

Term log(Term x);
Term log1p(Term x);
Term log2(Term x);
Term log10(Term x);
Term asinh(Term x);
Term acosh(Term x);
Term atanh(Term x);

Term sin(Term x);
Term cos(Term x);
Term tan(Term x);
Term asin(Term x);
Term acos(Term x);
Term atan(Term x);
Term atan2(Term y, Term x);
Term hypot(Term x, Term y);

}  // namespace kiln::ir::math
