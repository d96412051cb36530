// Replaces short branches with selections and predicates.
#pragma once

#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Whether the region only computes, and does so little, and so safely, that it may as well run
/// where it is not wanted.
bool is_cheap_to_speculate(const ir::Region& region);

/// Flattens each `if_` whose sides are that cheap, apart from their loads and stores. A body
/// without branches can run for several elements in step.
ir::Kernel flatten_branches(const ir::Kernel& kernel);

}  // namespace kiln::codegen
