// Gives cheap bodies many elements, short loops and rows a single step, and transposes their tiles.
#include "codegen/gpu_unrolling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "codegen/gpu_packs.hpp"
#include "core/arithmetic.hpp"

namespace kiln::codegen {
namespace {

using Loop = LoopNest::Loop;
using Tail = AxisFacts::Tail;

constexpr std::int64_t small_launch = 1 << 15;
/// The most that the copies of a body may cost, where a loop or a row becomes a single step.
constexpr std::int64_t max_step_cost = 4096;
constexpr std::int64_t max_unrolled_extent = 32;
/// A quarter of the most registers that an item can have.
constexpr int max_kept_bytes = 256;
constexpr int min_kept_elements = 4;
constexpr int max_kept_elements = 64;
/// With several axes, only an innermost one of this length has a whole team's packs to give.
constexpr std::int64_t long_axis = 2048;
constexpr std::int64_t min_tiled_extent = 16;
constexpr int min_tiled_group = 64;

/// Whether the body is straight-line code, which can run for several elements in step.
bool is_flat(const Loop& loop) {
  const auto is_plain = [](const ir::Instruction& instruction) {
    return instruction.regions.empty() && instruction.op != ir::Op::atomic;
  };
  // What an absent pack yields is combined before it is dropped.
  const std::vector<ir::Region>& regions = loop.instruction->regions;
  const bool minds_padding =
      loop.is_reduction() && std::ranges::any_of(regions[1].body, needs_real_elements);
  return !loop.axes.empty() && !minds_padding && std::ranges::all_of(regions[0].body, is_plain);
}

/// A dear body hides the latency of its loads by itself, and needs the registers.
int affordable_elements(const Loop& loop) {
  if (loop.cost <= 16) return 16;
  if (loop.cost <= 48) return 8;
  return loop.cost <= 600 ? 4 : 1;
}

/// With 2,048 items to a compute unit, 32 bytes of each are 64 KiB in flight there. Reductions take
/// more, as they have no stores to overlap with, and fewer groups.
int most_packs(const Packing& packing, bool is_root) {
  if (packing.wide.empty()) return 8;
  return is_root && packing.width > 1 ? 2 : 4;
}

}  // namespace

bool Unrolling::is_worthwhile() const {
  return std::ranges::max(nest_->loops(), {}, &Loop::runs).runs > small_launch;
}

std::vector<LoopNest::Access> Unrolling::accesses_in(int loop) const {
  std::vector<LoopNest::Access> accesses = nest_->accesses();
  std::erase_if(accesses, [&](const LoopNest::Access& access) { return access.loop != loop; });
  return accesses;
}

AxisFacts Unrolling::innermost(int loop) const {
  return {*problem_, nest_->loops()[loop], nest_->loops()[loop].axes.size() - 1};
}

std::vector<Packing> Unrolling::packings(bool has_teams) const {
  std::vector<Packing> result(nest_->loops().size());
  if (!is_worthwhile()) return result;
  for (int loop = 0; loop < std::ssize(result); ++loop) {
    result[loop] = packing_of(loop, has_teams && nest_->loops()[loop].parent == 0);
  }
  return result;
}

Packing Unrolling::packing_of(int number, bool is_shared) const {
  const Loop& loop = nest_->loops()[number];
  if (!is_flat(loop)) return {};
  const LoopNest::Axis& axis = loop.axes.back();
  const bool is_root = number == 0;
  if (is_shared && loop.axes.size() > 1 && axis.extent < long_axis) return {};

  const bool is_single_step = !is_root && !is_shared && axis.is_constant &&
                              axis.extent <= max_unrolled_extent &&
                              axis.extent * loop.cost <= max_step_cost;
  // A pack of the root must not straddle two lines of its innermost axis.
  const bool needs_whole_packs = is_single_step || (is_root && loop.axes.size() > 1);
  const int elements = affordable_elements(loop);
  Packing packing = innermost(number).widest_pack(
      accesses_in(number), elements, needs_whole_packs ? Tail::forbidden : Tail::allowed);
  packing.is_single_step = is_single_step;
  packing.count = is_single_step ? static_cast<int>(axis.extent) / packing.width
                                 : std::min(elements / packing.width, most_packs(packing, is_root));
  return packing;
}

/// For one index of a row: from the buffers that several passes load.
int Unrolling::bytes_read_again() const {
  std::map<std::uint32_t, int> first_pass;
  std::map<std::uint32_t, int> repeated;
  for (const LoopNest::Access& access : nest_->accesses()) {
    if (access.loop == 0 || access.is_store()) continue;
    const std::uint32_t buffer = access.instruction->access.buffer;
    if (first_pass.try_emplace(buffer, access.loop).first->second != access.loop) {
      repeated[buffer] = access.bytes;
    }
  }
  int bytes = 0;
  // A narrower value takes a whole register.
  for (const auto& [buffer, size] : repeated) bytes += std::max(size, 4);
  return bytes;
}

std::optional<std::vector<Packing>> Unrolling::kept_rows(int group_size) const {
  const std::vector<int>& passes = nest_->root().children;
  const int bytes = bytes_read_again();
  if (!is_worthwhile() || bytes == 0) return std::nullopt;
  const std::int64_t length = nest_->loops()[passes.front()].size;
  std::int64_t cost = 0;
  for (const int pass : passes) {
    const Loop& loop = nest_->loops()[pass];
    if (!is_flat(loop) || loop.axes.size() > 1 || innermost(pass).extent() != length) {
      return std::nullopt;
    }
    cost += loop.cost;
  }

  const auto most = std::bit_floor(std::min<std::uint64_t>(
      {max_kept_elements, static_cast<std::uint64_t>(max_kept_bytes / bytes),
       static_cast<std::uint64_t>(max_step_cost / cost)}));
  const auto needed = std::bit_ceil(static_cast<std::uint64_t>(divide_up(length, group_size)));
  if (most < std::max<std::uint64_t>(needed, min_kept_elements)) return std::nullopt;
  const auto elements = static_cast<int>(std::clamp<std::uint64_t>(member_elements, needed, most));

  // All passes must deal out the row alike.
  int width = elements;
  std::vector<Packing> result(nest_->loops().size());
  const auto pack = [&](int pass) {
    return innermost(pass).widest_pack(accesses_in(pass), width, Tail::forbidden);
  };
  for (const int pass : passes) width = pack(pass).width;
  for (const int pass : passes) {
    result[pass] = {.width = width, .count = elements / width, .is_single_step = true};
    if (width > 1) result[pass].wide = pack(pass).wide;
  }
  return result;
}

std::optional<GpuPlan> Unrolling::tiles(const Target& target) const {
  const Loop& root = nest_->root();
  if (!is_worthwhile() || !is_flat(root) || root.axes.back().extent < min_tiled_extent ||
      target.group_size < min_tiled_group || affordable_elements(root) == 1) {
    return std::nullopt;
  }
  const auto is_transposed = [&](const LoopNest::Access& access, const LoopNest::Axis& axis) {
    return access.instruction->results.size() == 1 && axis.extent >= min_tiled_extent &&
           std::abs(nest_->stride(access, axis)) == access.bytes &&
           std::abs(nest_->stride(access, root.axes.back())) >= min_tiled_extent * access.bytes;
  };
  const auto axis = std::ranges::max_element(root.axes, {}, [&](const LoopNest::Axis& candidate) {
    return std::ranges::count_if(nest_->accesses(), [&](const LoopNest::Access& access) {
      return is_transposed(access, candidate);
    });
  });
  std::vector<LoopNest::Access> tiled;
  std::vector<LoopNest::Access> others;
  for (const LoopNest::Access& access : nest_->accesses()) {
    (is_transposed(access, *axis) ? tiled : others).push_back(access);
  }
  if (tiled.empty()) return std::nullopt;

  GpuPlan plan{.scheme = GpuPlan::Scheme::tiles, .group_size = target.group_size};
  Tiling& tiling = plan.tiling;
  tiling.axis = axis - root.axes.begin();
  const bool is_light = tiled.size() == 1 && tiled.front().bytes <= Tiling::bank_bytes &&
                        affordable_elements(root) >= 8 && target.group_size >= 256;
  tiling.side = is_light ? 2 * Tiling::strip : Tiling::strip;
  std::int64_t bytes = 0;
  for (const LoopNest::Access& access : tiled) {
    tiling.loads.push_back(access.instruction);
    bytes += tiling.bytes(access.bytes);
  }
  const int elements = tiling.side * tiling.side / target.group_size;
  if (bytes > target.local_bytes || elements == 0) return std::nullopt;

  tiling.packing =
      AxisFacts(*problem_, root, tiling.axis).widest_pack(tiled, elements, Tail::forbidden);
  Packing packing = innermost(0).widest_pack(others, elements, Tail::forbidden);
  if (packing.wide.empty() || tiling.packing.wide.empty()) tiling.packing = packing = {};
  tiling.packing.count = elements / tiling.packing.width;
  packing.count = elements / packing.width;
  plan.packings = {packing};
  plan.groups = root.size / axis->extent / root.axes.back().extent *
                divide_up(axis->extent, tiling.side) *
                divide_up(root.axes.back().extent, tiling.side);
  return plan;
}

}  // namespace kiln::codegen
