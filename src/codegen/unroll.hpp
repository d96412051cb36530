// Writes out short loops whose bounds are constants.
#pragma once

#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Unrolls each such loop that has no barrier, and little work in all.
ir::Kernel unroll_short_loops(const ir::Kernel& kernel);

}  // namespace kiln::codegen
