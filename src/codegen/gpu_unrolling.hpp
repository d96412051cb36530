// Chooses how many elements of a loop an item takes at a time.
#pragma once

#include <optional>
#include <vector>

#include "codegen/gpu_plan.hpp"

namespace kiln::codegen {

/// Weighs loads in flight against registers and the size of the code.
class Unrolling {
 public:
  /// The elements of a row that a member takes, where there are rows enough to fill the device.
  static constexpr int member_elements = 16;

  Unrolling(const Problem& problem, const LoopNest& nest) : problem_(&problem), nest_(&nest) {}

  /// A launch so small that only its latency counts takes one element at a time, in little code.
  bool is_worthwhile() const;

  /// For each loop of the nest. In teams, the loops directly within the root are shared.
  std::vector<Packing> packings(bool has_teams) const;

  /// The same for teams of up to `group_size` that take each pass over a row in a single step, and
  /// so keep it in registers. Nothing if the row is read once in any case, or would not fit.
  std::optional<std::vector<Packing>> kept_rows(int group_size) const;

  /// Nothing unless the root transposes, and its tiles fit the device.
  std::optional<GpuPlan> tiles(const Target& target) const;

 private:
  std::vector<LoopNest::Access> accesses_in(int loop) const;
  AxisFacts innermost(int loop) const;
  Packing packing_of(int number, bool is_shared) const;
  int bytes_read_again() const;

  const Problem* problem_;
  const LoopNest* nest_;
};

}  // namespace kiln::codegen
