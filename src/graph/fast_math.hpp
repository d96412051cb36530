// Chooses between the exact and the relaxed form of an operation, as the thread's scope says.
#pragma once

#include "ir/op.hpp"
#include "kiln/dtype.hpp"

namespace kiln::graph {

/// What this thread means by `op` on operands of `type`, at this moment.
ir::Op scoped(ir::Op op, DType type);

}  // namespace kiln::graph
