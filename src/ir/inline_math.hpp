// The common math functions as polynomials, for processors that have a fused multiply-add.
#pragma once

#include "ir/term.hpp"

namespace kiln::ir {

/// Takes and gives a float32 or a float64. Rare arguments may go to the library operation.
using Formula = Term (*)(Term x);

/// What computes a library operation inline, or null.
Formula inline_formula(Op op);

}  // namespace kiln::ir
