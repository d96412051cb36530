// Divides a kernel into groups, and decides how it treats the caches.
#include "codegen/cpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "codegen/cpu_lanes.hpp"
#include "codegen/cpu_memory.hpp"
#include "codegen/emit.hpp"
#include "core/arithmetic.hpp"

namespace kiln::codegen {
namespace {

using Binding = CpuPlan::Binding;

/// A group's work, in additions: long enough to hide its start, short enough to share out evenly.
constexpr double group_work = 1 << 18;
/// Of a server's much larger cache, other cores take the rest.
constexpr std::int64_t max_cache_share = 32 << 20;
/// Rows of a tile this long are worth a prefetcher's attention.
constexpr std::int64_t tile_row_bytes = 1024;
constexpr std::int64_t max_tile_side = 256;
constexpr std::size_t max_transposed_loads = 4;
/// A line that two rows share is both cached and streamed, which costs as much as a hundred others.
constexpr std::int64_t min_streamed_row = 12 << 10;
constexpr std::int64_t min_prefetched_bytes = 4 << 20;
/// Two such rows, and what is kept of one, fit a core's own cache.
constexpr std::int64_t max_prefetched_row = 128 << 10;
/// A stencil reads this many windows or more, each of this size; with many, loads are its limit.
constexpr std::size_t min_windows = 3;
constexpr std::size_t max_prefetched_windows = 16;
constexpr std::int64_t min_window_bytes = 8 << 20;
constexpr std::int64_t window_prefetch_distance = 1024;
/// A few rows this long overflow the first cache, so they are cut into pieces.
constexpr std::int64_t min_cut_row = 8 << 10;
constexpr std::int64_t piece_rows = 4;
constexpr std::int64_t piece_row_bytes = 512;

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
  const auto fills_blocks = [&](const ir::Instruction* load) {
    const DType type = load->results[0].type;
    return is_real(type) && plan.lanes * itemsize(type) % transposed_bytes == 0;
  };
  transpose.turns_strips = transpose.dense_axis < transpose.lane_axis &&
                           transpose.side % plan.lanes == 0 &&
                           std::ranges::all_of(transpose.loads, fills_blocks);
  plan.transpose = std::move(transpose);
}

/// The axis that has the lanes where the access is made, if any has.
const LoopNest::Axis* lanes_around(const CpuPlan& plan, const LoopNest& nest,
                                   const LoopNest::Access& access) {
  for (int loop = access.loop; loop >= 0; loop = nest.loops()[loop].parent) {
    if (const auto axis = plan.lane_axis(loop)) return &nest.loops()[loop].axes[*axis];
  }
  return nullptr;
}

bool is_dense(const CpuPlan& plan, const LoopNest& nest, const LoopNest::Access& access) {
  const LoopNest::Axis* lanes = lanes_around(plan, nest, access);
  return lanes != nullptr && nest.stride(access, *lanes) == access.bytes;
}

/// Whether the store fills line after line, with whole vectors.
bool can_stream(const LoopNest& nest, const LoopNest::Access& store, const LoopNest::Axis& lanes) {
  const std::int64_t stride = nest.stride(store, lanes);
  // For a streaming store, LLVM interleaves narrower fields one element at a time.
  const int fields = store.bytes >= 4 ? max_shuffled_fields : 1;
  if (stride <= 0 || stride > std::int64_t{fields} * store.bytes) return false;
  const std::int64_t row = stride * lanes.extent;
  const auto keeps_alignment = [&](const LoopNest::Axis& axis) {
    const std::int64_t step = std::abs(nest.stride(store, axis));
    return step <= stride || step % line_bytes == 0;
  };
  return row >= min_streamed_row ||
         (row % line_bytes == 0 && std::ranges::all_of(nest.root().axes, keeps_alignment));
}

/// A result that will have left the caches before it is read need not be fetched into them first.
void choose_streaming(CpuPlan& plan, const LoopNest& nest, const Target& target) {
  for (const LoopNest::Access& store : nest.accesses()) {
    const LoopNest::Axis* lanes = lanes_around(plan, nest, store);
    if (!store.is_store() || lanes == nullptr) continue;
    std::int64_t footprint = 0;
    bool is_loaded = false;
    for (const LoopNest::Access& access : nest.accesses()) {
      if (access.instruction->access.buffer != store.instruction->access.buffer) continue;
      footprint += nest.footprint(access);
      is_loaded = is_loaded || !access.is_store();
    }
    if (!is_loaded && footprint >= std::min(target.cache_bytes, max_cache_share) &&
        can_stream(nest, store, *lanes)) {
      plan.streaming_stores.push_back(store.instruction);
    }
  }
}

/// Storing an element twice is harmless, even from two groups at once, unless it is updated in
/// place.
void choose_overlaps(CpuPlan& plan, const Problem& problem, const LoopNest& nest) {
  const auto is_update = [&](const LoopNest::Access& access) {
    const ir::Buffer& buffer = problem.kernel.signature.buffers[access.instruction->access.buffer];
    return !access.is_store() && buffer.written && buffer.space == ir::Space::global;
  };
  if (plan.transpose || nest.has_irregular_access() ||
      std::ranges::any_of(nest.accesses(), is_update)) {
    return;
  }
  for (int number = 0; number < std::ssize(nest.loops()); ++number) {
    const LoopNest::Loop& loop = nest.loops()[number];
    const std::optional<std::size_t> axis = plan.lane_axis(number);
    if (!axis || loop.is_reduction() || loop.axes[*axis].is_constant ||
        loop.axes[*axis].extent < plan.lanes) {
      continue;
    }
    const auto store = std::ranges::find_if(nest.accesses(), [&](const LoopNest::Access& access) {
      return access.loop == number && *axis + 1 == loop.axes.size() &&
             is_dense(plan, nest, access) &&
             std::ranges::count(plan.streaming_stores, access.instruction) > 0;
    });
    const bool aligns =
        store != nest.accesses().end() && std::has_single_bit(static_cast<unsigned>(plan.lanes));
    plan.overlaps.push_back({number, aligns ? store->instruction : nullptr});
  }
}

/// The dearest later pass over as many elements, or else the first.
int pass_that_hides_loads(const LoopNest& nest) {
  const std::vector<int>& passes = nest.root().children;
  const LoopNest::Loop& first = nest.loops()[passes.front()];
  int best = passes.front();
  for (const int pass : passes) {
    const LoopNest::Loop& loop = nest.loops()[pass];
    if (loop.axes.size() == 1 && first.axes.size() == 1 && loop.size == first.size &&
        (best == passes.front() || loop.cost > nest.loops()[best].cost)) {
      best = pass;
    }
  }
  return best;
}

/// While later passes work on a row that is in the cache, memory would stand idle.
void choose_prefetches(CpuPlan& plan, const LoopNest& nest) {
  const LoopNest::Loop& root = nest.root();
  if (root.children.size() < 2 || root.axes.empty() || plan.has_lanes(0)) return;
  const int pass = pass_that_hides_loads(nest);
  if (pass == root.children.front() || !plan.has_lanes(pass)) return;
  for (const LoopNest::Access& load : nest.accesses()) {
    if (load.loop == root.children.front() && !load.is_store() && !load.is_conditional &&
        nest.offset(load).is_exact() && is_dense(plan, nest, load) &&
        nest.footprint(load) >= min_prefetched_bytes &&
        nest.loops()[pass].size * load.bytes <= max_prefetched_row) {
      plan.prefetches.push_back({pass, &load, nest.stride(load, root.axes.back())});
    }
  }
}

/// Slices of one array arrive as separate buffers, so a stencil shows as several loads whose rows
/// have gaps between them. Most of those hit the cache, which leaves too few misses under way to
/// keep memory busy: so they prefetch, and a group takes a short piece of several rows.
void choose_stencil_order(CpuPlan& plan, const LoopNest& nest) {
  const std::vector<LoopNest::Axis>& axes = nest.root().axes;
  if (nest.loops().size() > 1 || axes.size() < 2 || plan.overlaps.empty() ||
      plan.lane_axis(0) != axes.size() - 1) {
    return;
  }
  const std::size_t row_axis = axes.size() - 2;
  std::vector<CpuPlan::Prefetch> windows;
  for (const LoopNest::Access& load : nest.accesses()) {
    if (!load.is_store() && is_dense(plan, nest, load) &&
        nest.stride(load, axes[row_axis]) > axes.back().extent * load.bytes &&
        nest.footprint(load) >= min_window_bytes) {
      windows.push_back({0, &load, window_prefetch_distance});
    }
  }
  if (windows.size() < min_windows) return;
  if (windows.size() <= max_prefetched_windows) plan.prefetches = windows;

  const int bytes = windows.front().load->bytes;
  std::vector<CpuPlan::Axis>& planned = plan.loops[0];
  if (axes.back().extent * bytes < min_cut_row || planned[row_axis].binding != Binding::serial)
    return;
  for (CpuPlan::Axis& axis : planned) {
    if (axis.binding == Binding::serial) axis.block = 1;
  }
  planned[row_axis].block = piece_rows;
  planned.back().block = round_up(piece_row_bytes / bytes, plan.lanes);
}

}  // namespace

std::optional<std::size_t> CpuPlan::lane_axis(int loop) const {
  const auto found = std::ranges::find(loops[loop], Binding::lanes, &Axis::binding);
  if (found == loops[loop].end()) return std::nullopt;
  return found - loops[loop].begin();
}

CpuPlan plan_for_cpu(const Problem& problem, const LoopNest& nest, const Target& target) {
  CpuPlan plan = bind_axes(nest, target);
  plan.threaded = nest.work() >= threading_work;
  choose_blocks(plan, nest);
  choose_transpose(plan, nest, problem.kernel.signature);
  choose_streaming(plan, nest, target);
  if (is_large(nest)) {
    choose_overlaps(plan, problem, nest);
    choose_prefetches(plan, nest);
    choose_stencil_order(plan, nest);
  }
  return plan;
}

}  // namespace kiln::codegen
