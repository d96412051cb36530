// Spells a group's reductions, scans and broadcasts in shuffles, local memory and barriers.
#pragma once

#include "codegen/target.hpp"
#include "ir/kernel.hpp"
#include "ir/term.hpp"

namespace kiln::codegen {

/// Takes a kernel for groups of `items`. For a CPU it leaves reductions and scans, which the
/// loops over the items carry.
ir::Kernel lower_group_ops(const ir::Kernel& kernel, int items, const Target& target);

struct LaneFold {
  ir::Term before;  ///< Of the lanes before this one.
  ir::Term total;   ///< Of them all, with the same bits in each.
};

/// Folds each run of `count` lanes, or items of a warp, by shuffles. `count` is a power of two.
LaneFold fold_lanes(ir::Op op, ir::Term value, ir::Term lane, int count);

}  // namespace kiln::codegen
