// Gives the rows of lanes in which nothing irregular happens a faster copy of their code.
#pragma once

#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Takes a scalar kernel for lanes, before `legalise`. In most steps of a loop over rows, all lanes
/// agree on a bounds check, no index is clamped or wraps round, and a division gives them one
/// quotient. A few scalar tests find those steps, whose accesses then need no masks or gathers.
///
/// A loop over rows is one that steps by `lanes`, and adds `lane_id` to its index.
ir::Kernel specialise_rows(const ir::Kernel& kernel, int lanes);

}  // namespace kiln::codegen
