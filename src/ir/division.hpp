// Division that rounds down, with NumPy's meaning for every pair of integers or of floats.
#pragma once

#include "ir/legalise.hpp"
#include "ir/term.hpp"

namespace kiln::ir {

Term floor_divide(Term a, Term b, Legality legality);
Term remainder(Term a, Term b, Legality legality);

}  // namespace kiln::ir
