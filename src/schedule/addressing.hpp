// Settles how a finished draft walks memory.
#pragma once

#include "schedule/draft.hpp"

namespace kiln::schedule {

/// Whether the instance's index appears in the kernel: as an address, or as an iota's value.
bool uses_index(const Instance& instance, const Dataflow& graph);

/// Turns the index of every load and store into bytes. Then orders each loop's axes so that the
/// innermost has the shortest stride, and merges neighbours that every index walks as one.
void settle_addressing(Draft& kernel, const Dataflow& graph);

}  // namespace kiln::schedule
