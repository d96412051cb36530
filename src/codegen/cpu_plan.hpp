// Decides how a logical kernel's loops run on a CPU.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/loop_nest.hpp"
#include "codegen/target.hpp"

namespace kiln::codegen {

struct CpuPlan {
  enum class Binding : std::uint8_t { serial, unrolled, lanes };

  struct Axis {
    Binding binding = Binding::serial;
    /// Of a root axis: how much of it one group takes, or nothing if every group takes it all.
    std::optional<std::int64_t> block;
  };

  /// Loads that run across the lanes' axis are copied, a group's tile at a time, to local memory.
  struct Transpose {
    std::size_t lane_axis = 0;   ///< Of the root.
    std::size_t dense_axis = 0;  ///< The root axis along which those loads are dense.
    std::int64_t side = 0;       ///< The most that a tile takes of either.
    std::vector<const ir::Instruction*> loads;
    /// Whether a few columns of the tile at a time are turned into rows, in registers.
    bool turns_strips = false;
  };

  /// A loop whose lanes need no masks, as its first and last steps overlap their neighbours.
  struct Overlap {
    int loop = 0;
    const ir::Instruction* aligned_store = nullptr;  ///< The steps between are placed to suit it.
  };

  /// Each step of a loop asks for what a load will need `distance` bytes further on.
  struct Prefetch {
    int loop = 0;
    const LoopNest::Access* load = nullptr;  ///< Of that loop, or of the first pass over the row.
    std::int64_t distance = 0;
  };

  /// Several vectors' worth, where that gives the processor independent work.
  int lanes = 1;
  /// By loop and axis, as in the `LoopNest`. At most one axis on any path has the lanes.
  std::vector<std::vector<Axis>> loops;
  std::optional<Transpose> transpose;
  std::vector<const ir::Instruction*> streaming_stores;
  std::vector<Overlap> overlaps;
  std::vector<Prefetch> prefetches;
  bool threaded = false;

  bool has_lanes(int loop) const { return lane_axis(loop).has_value(); }
  std::optional<std::size_t> lane_axis(int loop) const;
};

CpuPlan plan_for_cpu(const Problem& problem, const LoopNest& nest, const Target& target);

}  // namespace kiln::codegen
