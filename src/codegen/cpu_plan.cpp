// Divides a kernel into groups, and decides how it treats the caches.
#include "codegen/cpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "codegen/cpu_lanes.hpp"
#include "codegen/emit.hpp"
#include "core/arithmetic.hpp"

namespace kiln::codegen {
namespace {

using Binding = CpuPlan::Binding;

/// A group's work, in additions: long enough to hide its start, short enough to share out evenly.
constexpr double group_work = 1 << 18;
constexpr std::int64_t line_bytes = 64;
/// Of a server's much larger cache, other cores take the rest.
constexpr std::int64_t max_cache_share = 32 << 20;
/// Rows of a tile this long are worth a prefetcher's attention.
constexpr std::int64_t tile_row_bytes = 1024;
constexpr std::int64_t max_tile_side = 256;
constexpr std::size_t max_transposed_loads = 4;

/// From the innermost axis out, each takes as much as a group still has room for.
void choose_blocks(CpuPlan& plan, const LoopNest& nest) {
  const LoopNest::Loop& root = nest.root();
  double work = nest.work() / static_cast<double>(root.size);
  for (std::size_t number = root.axes.size(); number-- > 0;) {
    const LoopNest::Axis& axis = root.axes[number];
    CpuPlan::Axis& planned = plan.loops[0][number];
    const std::int64_t unit = planned.binding == Binding::lanes ? plan.lanes : 1;
    const auto extent = static_cast<double>(axis.extent);
    const bool is_indivisible = planned.binding == Binding::unrolled || axis.extent <= unit;
    if (axis.is_constant && (is_indivisible || work * extent <= group_work)) {
      work *= extent;
      continue;
    }
    const auto pieces =
        static_cast<std::int64_t>(std::clamp(work * extent / group_work, 1.0, extent));
    planned.block = round_up(divide_up(axis.extent, pieces), unit);
    work *= static_cast<double>(std::min(*planned.block, axis.extent));
  }
}

void choose_transpose(CpuPlan& plan, const LoopNest& nest, const ir::Signature& signature) {
  const std::vector<LoopNest::Axis>& axes = nest.root().axes;
  std::vector<CpuPlan::Axis>& planned = plan.loops[0];
  const auto lanes = std::ranges::find(planned, Binding::lanes, &CpuPlan::Axis::binding);
  if (lanes == planned.end() || !plan.threaded) return;

  CpuPlan::Transpose transpose{.lane_axis = static_cast<std::size_t>(lanes - planned.begin()),
                               .side = max_tile_side};
  const LoopNest::Axis& lane_axis = axes[transpose.lane_axis];
  for (const LoopNest::Access& access : nest.accesses()) {
    // The copy is made ahead of the body, which it must be able to do without.
    const bool stands_alone = !access.is_conditional && nest.offset(access).is_exact() &&
                              access.instruction->results.size() == 1;
    if (access.loop != 0 || !stands_alone ||
        signature.buffers[access.instruction->access.buffer].written || lane_axis.is_constant ||
        std::abs(nest.stride(access, lane_axis)) < line_bytes) {
      continue;
    }
    const auto dense = std::ranges::find_if(axes, [&](const LoopNest::Axis& axis) {
      return !axis.is_constant && std::abs(nest.stride(access, axis)) == access.bytes;
    });
    const auto dense_axis = static_cast<std::size_t>(dense - axes.begin());
    if (dense == axes.end() || (!transpose.loads.empty() && dense_axis != transpose.dense_axis))
      continue;
    transpose.dense_axis = dense_axis;
    transpose.side = std::min(transpose.side, tile_row_bytes / access.bytes);
    transpose.loads.push_back(access.instruction);
  }
  if (transpose.loads.empty() || transpose.loads.size() > max_transposed_loads) return;

  for (CpuPlan::Axis& axis : planned) {
    axis = {.binding = axis.binding == Binding::lanes ? Binding::lanes : Binding::serial,
            .block = 1};
  }
  planned[transpose.lane_axis].block = planned[transpose.dense_axis].block = transpose.side;
  plan.transpose = std::move(transpose);
}

/// Whether the lanes store whole, aligned vectors.
bool stores_aligned_vectors(const CpuPlan& plan, const LoopNest& nest,
                            const LoopNest::Access& store, int vector_bytes) {
  const IndexForm& offset = nest.offset(store);
  if (offset.constant % vector_bytes != 0 ||
      offset.rest_zeros < std::countr_zero(static_cast<unsigned>(vector_bytes))) {
    return false;
  }
  bool is_dense = false;
  for (int loop = store.loop; loop >= 0; loop = nest.loops()[loop].parent) {
    for (std::size_t axis = 0; axis < plan.loops[loop].size(); ++axis) {
      const LoopNest::Axis& along = nest.loops()[loop].axes[axis];
      if (plan.loops[loop][axis].binding == Binding::lanes) {
        const std::int64_t stride = nest.stride(store, along);
        is_dense = stride == store.bytes && plan.lanes * stride % vector_bytes == 0 &&
                   along.extent * stride >= line_bytes;
      } else if (offset.factor(along.index.id) % vector_bytes != 0) {
        return false;
      }
    }
  }
  return is_dense;
}

/// A result that will have left the caches before it is read need not be fetched into them first.
void choose_streaming(CpuPlan& plan, const Problem& problem, const LoopNest& nest,
                      const Target& target) {
  for (const LoopNest::Access& store : nest.accesses()) {
    const std::uint32_t buffer = store.instruction->access.buffer;
    const auto is_loaded = [&](const LoopNest::Access& access) {
      return !access.is_store() && access.instruction->access.buffer == buffer;
    };
    if (store.is_store() && buffer < problem.alignments.size() &&
        problem.alignments[buffer] >= target.vector_bytes &&
        nest.footprint(store) >= std::min(target.cache_bytes, max_cache_share) &&
        std::ranges::none_of(nest.accesses(), is_loaded) &&
        stores_aligned_vectors(plan, nest, store, target.vector_bytes)) {
      plan.streaming_stores.push_back(store.instruction);
    }
  }
}

}  // namespace

bool CpuPlan::has_lanes(int loop) const {
  return std::ranges::count(loops[loop], Binding::lanes, &Axis::binding) != 0;
}

CpuPlan plan_for_cpu(const Problem& problem, const LoopNest& nest, const Target& target) {
  CpuPlan plan = bind_axes(nest, target);
  plan.threaded = nest.work() >= threading_work;
  choose_blocks(plan, nest);
  choose_transpose(plan, nest, problem.kernel.signature);
  choose_streaming(plan, problem, nest, target);
  return plan;
}

}  // namespace kiln::codegen
