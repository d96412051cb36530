// Chooses a scan's form and its chunks.
#include "algorithms/scan_plan.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

// Cutting lines costs a second pass over them, so it is for lines too few to keep a device busy.

ScanPlan plan_for_cpu(Lines lines) {
  constexpr std::int64_t enough_tasks = 32;
  constexpr std::int64_t task_elements = 1 << 16;
  constexpr std::int64_t least_group_elements = 1 << 14;

  ScanPlan plan;
  if (lines.columns >= 16) {
    plan.form = ScanForm::abreast;
    plan.items = lines.columns >= 512 ? 256 : 16;
    plan.per_item = 4;
  }
  const std::int64_t blocks = divide_up(lines.columns, plan.items);
  plan.chunk = steps_per_stretch * steps_per_stretch * plan.per_item;
  if (lines.rows * blocks < enough_tasks) {
    // Narrow columns share cache lines, which stay in the cache from one task to the next.
    plan.chunk = task_elements / std::min<std::int64_t>(lines.columns, 256);
  }
  plan.chunk = std::min(plan.chunk, lines.length);
  plan.tasks = lines.rows * blocks;
  plan.tasks_per_group = divide_up(least_group_elements, plan.chunk * plan.items);
  return plan;
}

ScanPlan plan_for_gpu(Lines lines, int total_bytes, const codegen::Target& target) {
  ScanPlan plan{.items = target.group_size};
  // An odd count keeps neighbouring items on different banks. Two more hold the team's totals.
  const std::int64_t room = target.local_bytes / (std::int64_t{plan.items} * total_bytes) - 2;
  std::int64_t least_steps = 4;
  std::int64_t most_steps = steps_per_stretch * steps_per_stretch;
  if (lines.columns == 1 && lines.length > plan.per_item && room >= 1) {
    plan.form = ScanForm::teams;
    plan.per_item = static_cast<int>(std::min<std::int64_t>((room - 1) | 1, 7));
    const auto wanted = static_cast<std::uint64_t>(divide_up(lines.length, plan.per_item));
    plan.team = std::min<std::int64_t>(std::bit_ceil(wanted), plan.items);
    least_steps = 2;
    most_steps = steps_per_stretch;
  }
  plan.tasks = lines.rows * lines.columns;
  plan.tasks_per_group = plan.items / plan.team;
  const std::int64_t resident = std::int64_t{target.compute_units} * target.resident_items;
  const std::int64_t cuts = std::max<std::int64_t>(resident / (plan.tasks * plan.team), 1);
  const std::int64_t step = plan.team * plan.per_item;
  const std::int64_t steps =
      std::clamp(divide_up(lines.length, cuts * step), least_steps, most_steps);
  plan.chunk = std::min(steps * step, lines.length);
  return plan;
}

}  // namespace

ScanPlan plan_scan(Lines lines, int total_bytes, const codegen::Target& target) {
  ScanPlan plan = target.is_cpu() ? plan_for_cpu(lines) : plan_for_gpu(lines, total_bytes, target);
  plan.chunks = divide_up(lines.length, plan.chunk);
  plan.tasks *= plan.chunks;
  return plan;
}

}  // namespace kiln::algorithms
