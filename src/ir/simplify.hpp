// Folds integer and boolean operations whose result is known.
#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

/// A value that equals the operation and needs no instruction, or none.
Value simplify(Builder& builder, Op op, Value a, Value b, Value c);

}  // namespace kiln::ir
