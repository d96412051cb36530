// Chooses how a GPU's items share the work of a logical kernel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "codegen/gpu_packing.hpp"
#include "codegen/loop_nest.hpp"
#include "codegen/target.hpp"

namespace kiln::codegen {

/// Square tiles of the root's innermost axis and one other, along which some loads are dense.
struct Tiling {
  /// The banks of local memory, each of `bank_bytes`.
  static constexpr int strip = 32;
  static constexpr int bank_bytes = 4;

  std::size_t axis = 0;
  int side = strip;
  std::vector<const ir::Instruction*> loads;
  Packing packing;  ///< Of those loads.

  /// Padded, so that a column's elements lie in different banks.
  int pitch(int element_bytes) const {
    return side * element_bytes + std::max(element_bytes, bank_bytes);
  }
  std::int64_t bytes(int element_bytes) const { return std::int64_t{side} * pitch(element_bytes); }
};

/// A *row* is one index of the root. It may belong to a *team* of items, whose members share out
/// the loops directly within the root; deeper loops are serial.
struct GpuPlan {
  enum class Scheme : std::uint8_t {
    items,    ///< Each item takes rows of its own.
    rows,     ///< A team is consecutive items, and its size a power of two.
    columns,  ///< Consecutive items take consecutive rows, and a team's members lie apart.
    tiles,    ///< As `items`, but some loads pass through local memory.
  };

  Scheme scheme = Scheme::items;
  int group_size = 1;
  std::int64_t groups = 1;
  int team_size = 1;
  int teams = 1;      ///< In a group. Any items beyond theirs are spare.
  int warp_size = 1;  ///< More than one if members exchange totals by shuffles.
  /// The local memory through which teams combine their members' totals.
  std::int64_t scratch_bytes = 0;
  /// For each loop of the nest, along its innermost axis.
  std::vector<Packing> packings;
  Tiling tiling;
};

/// Throws `DeviceError` if no launch has enough groups for the root.
GpuPlan plan_for_gpu(const Problem& problem, const LoopNest& nest, const Target& target);

/// The one that a team of the `columns` scheme shares out.
std::size_t longest_axis(const LoopNest::Loop& loop);

/// Where a group keeps totals during one reduction: an array of slots for each accumulator.
struct ScratchLayout {
  ScratchLayout(const ir::Values& accumulators, int slots, std::int64_t begin = 0);

  std::vector<std::int64_t> starts;
  std::int64_t end = 0;
};

/// A team of the `rows` scheme covers a loop in tiles whose sides are powers of two, so that a
/// short innermost axis leaves few members idle, and no index takes a division. The sides are a
/// launch argument.
struct TeamTile {
  static constexpr std::size_t max_rank = 8;
  static constexpr int bits_per_side = 4;

  /// The sides' logarithms, with the innermost axis's in the lowest bits. The outermost of the
  /// tile's axes takes the members that are left.
  static std::uint32_t sides(const LoopNest::Loop& loop, int team_size);
};

}  // namespace kiln::codegen
