// Sizes teams so that neighbouring items read neighbouring memory, and the device is kept busy.
#include "codegen/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <utility>

#include "codegen/gpu_unrolling.hpp"
#include "core/arithmetic.hpp"
#include "core/format.hpp"

namespace kiln::codegen {
namespace {

using Scheme = GpuPlan::Scheme;

/// The items whose accesses a GPU merges.
constexpr int coalesced_items = 32;
/// What one item's access fetches when it shares nothing with its neighbours'.
constexpr std::int64_t sector_bytes = 32;
/// The fewest neighbours that use a whole sector of 32-bit elements.
constexpr int sector_items = 8;
/// A row of up to this length is one item's.
constexpr std::int64_t short_row = 32;
/// A team grows to fill the device only while each member has this many terms.
constexpr std::int64_t min_member_terms = 4;
/// A group takes whole lines of a matrix with up to this many columns.
constexpr std::int64_t narrow_columns = 64;
constexpr std::int64_t max_groups = INT32_MAX;

/// The bytes that the rows' loops fetch, if neighbouring items take neighbouring rows, and if they
/// take neighbouring elements of a row.
struct Fetched {
  double across_rows = 0;
  double along_rows = 0;
};

Fetched fetched_bytes(const LoopNest& nest) {
  Fetched fetched;
  for (const LoopNest::Access& access : nest.accesses()) {
    if (access.loop == 0) continue;
    const auto traffic = [&](const LoopNest::Loop& spread) {
      const std::int64_t stride = spread.axes.empty() ? 0 : nest.stride(access, spread.axes.back());
      return static_cast<double>(nest.loops()[access.loop].runs) *
             static_cast<double>(std::min(std::abs(stride), sector_bytes));
    };
    int top_level = access.loop;
    while (nest.loops()[top_level].parent > 0) top_level = nest.loops()[top_level].parent;
    fetched.across_rows += traffic(nest.root());
    fetched.along_rows += traffic(nest.loops()[top_level]);
  }
  return fetched;
}

class Planner {
 public:
  Planner(const Problem& problem, const LoopNest& nest, const Target& target)
      : nest_(nest), target_(target), unrolling_(problem, nest), rows_(nest.root().size) {
    for (const int child : nest.root().children) {
      length_ = std::max(length_, nest.loops()[child].size);
    }
  }

  GpuPlan run() const {
    const std::optional<GpuPlan> best = length_ > short_row ? teams() : unrolling_.tiles(target_);
    if (best && best->groups <= max_groups && best->scratch_bytes <= target_.local_bytes) {
      return *best;
    }
    GpuPlan plan{.group_size = target_.group_size, .packings = unrolling_.packings(false)};
    const std::int64_t group_rows = std::int64_t{plan.group_size} * plan.packings[0].elements();
    plan.groups = divide_up(rows_, group_rows);
    if (plan.groups <= max_groups) return plan;
    fail<DeviceError>(
        "launch: {} results are more than the device's limit of {}; compute them in parts", rows_,
        max_groups * group_rows);
  }

 private:
  std::optional<GpuPlan> teams() const {
    const Fetched fetched = fetched_bytes(nest_);
    const bool walks_columns =
        !nest_.root().axes.empty() && fetched.across_rows <= fetched.along_rows;
    GpuPlan plan = walks_columns ? columns(fetched.across_rows > 0) : rows();
    if (plan.team_size == 1) return std::nullopt;
    plan.groups = divide_up(rows_, plan.teams);
    plan.scratch_bytes = scratch_bytes(plan);
    return plan;
  }

  /// Doubles a team until the launch has half of the items that the device can hold.
  int grown(std::int64_t team_size) const {
    const std::int64_t wanted = std::int64_t{target_.compute_units} * target_.resident_items / 2;
    while (team_size < divide_up(wanted, rows_) && 2 * team_size * min_member_terms <= length_) {
      team_size *= 2;
    }
    return static_cast<int>(std::min<std::int64_t>(team_size, target_.group_size));
  }

  GpuPlan rows() const {
    GpuPlan plan{.scheme = Scheme::rows, .group_size = target_.group_size};
    std::optional<std::vector<Packing>> kept = unrolling_.kept_rows(plan.group_size);
    const int elements = kept ? kept->back().elements() : Unrolling::member_elements;
    const auto covering = std::bit_ceil(static_cast<std::uint64_t>(divide_up(length_, elements)));
    plan.team_size =
        grown(std::max<std::int64_t>(static_cast<std::int64_t>(covering), sector_items));
    while (plan.team_size > 1 && divide_up(rows_, plan.group_size / plan.team_size) > max_groups) {
      plan.team_size /= 2;
      kept.reset();
    }
    plan.teams = plan.group_size / plan.team_size;
    // Two rounds of shuffles must span the group.
    const int warps = plan.group_size / target_.warp_size;
    if (warps >= 1 && warps <= target_.warp_size) plan.warp_size = target_.warp_size;
    plan.packings = kept ? std::move(*kept) : unrolling_.packings(true);
    return plan;
  }

  /// If not `rows_differ`, all rows read the same memory, and any number of them may share a warp.
  GpuPlan columns(bool rows_differ) const {
    GpuPlan plan{.scheme = Scheme::columns, .group_size = target_.group_size};
    const std::int64_t width = nest_.root().axes.back().extent;
    // A warp that is wider than the matrix takes several of its lines.
    const std::int64_t lines = rows_differ ? divide_up(coalesced_items, width) : 1;
    std::int64_t teams = plan.group_size / grown(lines);
    if (rows_differ && unrolling_.is_worthwhile()) {
      const bool takes_lines = width <= narrow_columns && rows_ / width >= target_.compute_units;
      teams = takes_lines ? std::max(width, teams / width * width)
                          : std::max(teams, std::min<std::int64_t>(width, sector_items));
    }
    plan.teams = static_cast<int>(std::min<std::int64_t>(teams, plan.group_size));
    plan.team_size = plan.group_size / plan.teams;
    plan.packings = unrolling_.packings(true);
    return plan;
  }

  std::int64_t scratch_bytes(const GpuPlan& plan) const {
    if (plan.warp_size == plan.group_size) return 0;
    std::int64_t bytes = 0;
    for (const int child : nest_.root().children) {
      const ScratchLayout layout(nest_.loops()[child].instruction->results,
                                 plan.group_size / plan.warp_size, plan.warp_size > 1 ? bytes : 0);
      bytes = std::max(bytes, layout.end);
    }
    return bytes;
  }

  const LoopNest& nest_;
  const Target& target_;
  Unrolling unrolling_;
  std::int64_t rows_;
  std::int64_t length_ = 0;  ///< Of the longest loop directly within the root.
};

}  // namespace

GpuPlan plan_for_gpu(const Problem& problem, const LoopNest& nest, const Target& target) {
  return Planner(problem, nest, target).run();
}

std::size_t longest_axis(const LoopNest::Loop& loop) {
  return std::ranges::max_element(loop.axes, {}, &LoopNest::Axis::extent) - loop.axes.begin();
}

ScratchLayout::ScratchLayout(const ir::Values& accumulators, int slots, std::int64_t begin)
    : end(begin) {
  for (const ir::Value accumulator : accumulators) {
    const std::int64_t size = itemsize(accumulator.type);
    starts.push_back(round_up(end, size));
    end = starts.back() + size * slots;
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
