// Turns a mapped kernel into source text for a target.
#pragma once

#include "codegen/source.hpp"
#include "codegen/target.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen {

/// How a mapped kernel's groups are made up. A kernel is written for items or for lanes.
struct GroupShape {
  /// For a kernel that uses `item_id` and barriers. It runs on any target.
  int items = 0;
  /// For a kernel that uses `lane_id` and shuffles, from 1 to 64. It runs on CPUs.
  int lanes = 0;
};

/// Legalises, vectorises for a CPU, verifies and prints. Throws `DeviceError` if the kernel needs
/// what the target lacks, and `ValueError` if some items may miss a barrier.
Source emit(const ir::Kernel& mapped, GroupShape shape, const Target& target);

/// What one group of a kernel for items costs, in additions, roughly.
double work_per_group(const ir::Kernel& mapped, GroupShape shape);

/// A CPU is done with less work than this before another thread would have woken.
inline constexpr double threading_work = 1 << 19;

}  // namespace kiln::codegen
