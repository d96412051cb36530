// Rewrites a logical kernel as what one item of a GPU does; here, where items work alone.
#include "codegen/flatten_branches.hpp"
#include "codegen/gpu_mapper.hpp"
#include "codegen/merge_fields.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using ir::Value;
using ir::Values;

class ItemMapper final : public GpuMapper {
 public:
  using GpuMapper::GpuMapper;

 private:
  void map_root(const ir::Instruction& root) override {
    const ir::Region& body = root.regions.front();
    const Packing& packing = plan().packings.front();
    const std::vector<Divisor> radices = root_radices();
    const Term rows = row_count();
    const auto run_row = [&](Value row, const Values& /*carried*/) {
      return expand(body, unravel(term(row), radices));
    };
    if (packing.elements() == 1 && packing.wide.empty()) {
      const Term row = group() * plan().group_size + item();
      builder().if_(row < rows, [&] { return run_row(row, {}); });
      return;
    }

    // Whole groups check no bounds. What they leave goes one element at a time, which is slower,
    // so the group that starts first takes it.
    const int span = plan().group_size * packing.elements();
    const Term rest = rows & (span - 1);
    const Term first = (group() - (rest > 0).cast(rows.type())) * span;
    const auto run_rest = [&] {
      return builder().loop(rows - rest + item(), rows, index(plan().group_size), {}, run_row);
    };
    builder().if_(first < 0, run_rest, [&] {
      std::vector<Pack> packs;
      for (int i = 0; i < packing.count; ++i) {
        const Term start = first + (item() + i * plan().group_size) * packing.width;
        packs.push_back({unravel(start, radices), builder().boolean(true)});
      }
      expand_packs(body, radices.size() - 1, packing, packs);
      return Values{};
    });
  }
};

Mapping map_as_planned(const Problem& problem, const Target& target) {
  const LoopNest nest(problem);
  if (const auto merged = merge_fields(problem, nest, target))
    return map_as_planned(*merged, target);
  const GpuPlan plan = plan_for_gpu(problem, nest, target);
  switch (plan.scheme) {
    case GpuPlan::Scheme::items: return ItemMapper(problem, nest, plan).apply();
    case GpuPlan::Scheme::tiles: return map_to_tiles(problem, nest, plan);
    default: return map_to_teams(problem, nest, plan);
  }
}

}  // namespace

Mapping map_to_gpu(const Problem& problem, const Target& target) {
  if (!contains(problem.kernel.body, ir::Op::if_)) return map_as_planned(problem, target);
  return map_as_planned({flatten_branches(problem.kernel), problem.scalars, problem.alignments},
                        target);
}

}  // namespace kiln::codegen
