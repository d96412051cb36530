// Turns a kernel for items that meet at barriers into one for a CPU's lanes.
#pragma once

#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Takes a scalar, mapped kernel for groups of `items`. Each stretch between barriers
/// becomes a loop that takes `lanes` items at a time. What an item keeps across a barrier is
/// computed again if that is cheap, and otherwise lives in a local buffer that is added to the
/// signature.
///
/// A group's reductions and scans are carried from one step of a loop to the next.
///
/// No barrier may lie in control flow that differs between items.
ir::Kernel loop_over_items(const ir::Kernel& kernel, int items, int lanes);

}  // namespace kiln::codegen
