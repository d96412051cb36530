// Formulas that convert to and from the 16-bit floating-point formats, given as uint16 bits.
#pragma once

#include "ir/term.hpp"

namespace kiln::ir {

// In each, `half` is float16 or bfloat16.

/// The float32 that equals the bits' value.
Term widen(Term bits, DType half);

/// The bits of the `half` that is nearest to a float32, with ties to even.
Term narrow(Term single, DType half);

/// `widen(narrow(single))`, in fewer operations.
Term round_to(Term single, DType half);

/// A float32 that rounds to the same `half` as a bool, an integer, a float32 or a float64 does.
Term to_single_for(Term x, DType half);

}  // namespace kiln::ir
