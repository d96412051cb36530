// Chooses how a GPU's items share the work of a logical kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/loop_nest.hpp"
#include "codegen/target.hpp"

namespace kiln::codegen {

/// A *row* is one index of the root. Each row belongs to a *team* of consecutive items, whose
/// members share out the loops directly within the root; deeper loops are serial.
struct GpuPlan {
  int group_size = 1;
  int team_size = 1;  ///< A power of two, at most the group's size.
  std::int64_t groups = 1;
  /// The local memory through which teams combine their members' totals.
  std::int64_t scratch_bytes = 0;
};

/// Throws `DeviceError` if no launch has enough groups for the root.
GpuPlan plan_for_gpu(const LoopNest& nest, const Target& target);

/// Where a group keeps its items' totals during one reduction: an array for each accumulator.
struct ScratchLayout {
  ScratchLayout(const ir::Values& accumulators, int group_size);

  std::vector<std::int64_t> starts;
  std::int64_t bytes = 0;
};

/// A team covers a loop in tiles whose sides are powers of two, so that a short innermost axis
/// leaves few members idle, and no index takes a division. The sides are a launch argument.
struct TeamTile {
  static constexpr std::size_t max_rank = 8;
  static constexpr int bits_per_side = 4;

  /// The sides' logarithms, with the innermost axis's in the lowest bits. The outermost of the
  /// tile's axes takes the members that are left.
  static std::uint32_t sides(const LoopNest::Loop& loop, int team_size);
};

}  // namespace kiln::codegen
