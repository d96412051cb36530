// Sizes teams so that neighbouring items read neighbouring memory, and the device is kept busy.
#include "codegen/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ranges>

#include "core/arithmetic.hpp"
#include "core/format.hpp"

namespace kiln::codegen {
namespace {

constexpr int warp_size = 32;
/// What one item's access fetches when it shares nothing with its neighbours'.
constexpr std::int64_t sector_bytes = 32;
/// From this length on, a row repays the deeper tree of a whole group.
constexpr std::int64_t long_row = 2048;
/// The warps that a compute unit issues from at once.
constexpr std::int64_t warps_per_unit = 4;
constexpr std::int64_t max_groups = INT32_MAX;

/// The loop directly within the root that holds, or is, the given one.
const LoopNest::Loop& top_level(const LoopNest& nest, int loop) {
  while (nest.loops()[loop].parent > 0) loop = nest.loops()[loop].parent;
  return nest.loops()[loop];
}

/// Whether neighbouring rows lie at least as close in memory as the neighbours within a row.
bool rows_are_interleaved(const LoopNest& nest) {
  if (nest.root().axes.empty()) return false;
  double across_rows = 0;
  double along_rows = 0;
  for (const LoopNest::Access& access : nest.accesses()) {
    if (access.loop == 0) continue;
    const auto traffic = [&](const LoopNest::Loop& spread) {
      const std::int64_t stride = spread.axes.empty() ? 0 : nest.stride(access, spread.axes.back());
      return static_cast<double>(nest.loops()[access.loop].runs) *
             static_cast<double>(std::min(std::abs(stride), sector_bytes));
    };
    across_rows += traffic(nest.root());
    along_rows += traffic(top_level(nest, access.loop));
  }
  return across_rows <= along_rows;
}

int best_team_size(const LoopNest& nest, const Target& target) {
  std::int64_t row_length = 0;
  for (const int child : nest.root().children) {
    row_length = std::max(row_length, nest.loops()[child].size);
  }
  if (row_length <= warp_size) return 1;

  const std::int64_t rows_per_unit = nest.root().size / target.compute_units;
  if (rows_are_interleaved(nest)) return rows_per_unit < warp_size ? target.group_size : 1;
  if (row_length >= long_row || rows_per_unit < warps_per_unit) return target.group_size;
  return std::min(warp_size, target.group_size);
}

GpuPlan plan_with(const LoopNest& nest, int group_size, int team_size) {
  GpuPlan plan{group_size, team_size, divide_up(nest.root().size, group_size / team_size)};
  if (team_size == 1) return plan;
  for (const int child : nest.root().children) {
    const ScratchLayout layout(nest.loops()[child].instruction->results, group_size);
    plan.scratch_bytes = std::max(plan.scratch_bytes, layout.bytes);
  }
  return plan;
}

}  // namespace

GpuPlan plan_for_gpu(const LoopNest& nest, const Target& target) {
  const int best = best_team_size(nest, target);
  for (const int team_size : {best, std::min(best, warp_size), 1}) {
    const GpuPlan plan = plan_with(nest, target.group_size, team_size);
    if (plan.groups <= max_groups && plan.scratch_bytes <= target.local_bytes) return plan;
  }
  fail<DeviceError>(
      "launch: {} results are more than the device's limit of {}; compute them in parts",
      nest.root().size, max_groups * target.group_size);
}

ScratchLayout::ScratchLayout(const ir::Values& accumulators, int group_size) {
  for (const ir::Value accumulator : accumulators) {
    const std::int64_t size = itemsize(accumulator.type);
    starts.push_back(round_up(bytes, size));
    bytes = starts.back() + size * group_size;
  }
}

std::uint32_t TeamTile::sides(const LoopNest::Loop& loop, int team_size) {
  std::uint32_t sides = 0;
  unsigned position = 0;
  int bits_left = std::countr_zero(static_cast<unsigned>(team_size));
  for (const LoopNest::Axis& axis : loop.axes | std::views::reverse | std::views::take(max_rank)) {
    const auto needed =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(axis.extent - 1)));
    const int bits = std::min(needed, bits_left);
    sides |= static_cast<std::uint32_t>(bits) << position;
    position += bits_per_side;
    bits_left -= bits;
  }
  return sides;
}

}  // namespace kiln::codegen
