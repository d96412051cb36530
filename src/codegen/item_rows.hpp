// Lays a group's items out in rows of a CPU's lanes.
#pragma once

#include "codegen/target.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen {

/// How many of a group's items run at a time.
int lanes_for_items(const ir::Kernel& kernel, int items, const Target& target);

/// Where `item_id` is divided by a multiple of `lanes`, as in a group of several axes, shows that a
/// row shares the quotient, and that its remainders are consecutive.
ir::Kernel expose_rows(const ir::Kernel& kernel, int lanes);

/// Moves the items' own buffers to local memory, with their elements interleaved, so that a row's
/// accesses at one offset are adjacent.
ir::Kernel interleave_item_memory(const ir::Kernel& kernel, int items);

}  // namespace kiln::codegen
