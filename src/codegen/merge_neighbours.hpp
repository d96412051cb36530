// Turns the strided accesses to a narrow row's elements into a few wide ones.
#pragma once

#include <optional>

#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Takes a vectorised kernel. Where each lane reads or writes adjacent values in separate accesses,
/// they become the fields of one: the whole row if it is short, or else each block of it. Nothing,
/// if there are none.
std::optional<ir::Kernel> merge_neighbours(const ir::Kernel& kernel);

}  // namespace kiln::codegen
