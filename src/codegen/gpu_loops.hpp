// Runs an item's share of a `parallel` or a `reduce` as nested serial loops.
#pragma once

#include <span>

#include "codegen/gpu_packs.hpp"
#include "codegen/gpu_plan.hpp"

namespace kiln::codegen {

/// Unless a subclass steps in, every logical loop runs whole, packed as the plan says.
class SerialLoops : public PackRewriter {
 public:
  SerialLoops(const Problem& problem, const LoopNest& nest, const GpuPlan& plan)
      : PackRewriter(problem.kernel), nest_(&nest), plan_(&plan) {}

 protected:
  /// The packs `first`, `first + step`… that lie below an axis's extent. There may be none.
  struct Share {
    ir::Value first;
    ir::Value step;
  };

  const LoopNest& nest() const { return *nest_; }
  const GpuPlan& plan() const { return *plan_; }

  ir::Values rewrite(const ir::Instruction& instruction) override;

  /// A share for each axis, which is all of it.
  std::vector<Share> whole(const ir::Instruction& loop);

  /// Returns the fold of the terms that it met, if the loop is a `reduce`.
  ir::Values run_shares(const ir::Instruction& loop, std::span<const Share> shares,
                        const ir::Values& outer_indices = {});

 private:
  using TermsAt = std::function<ir::Values(ir::Value position)>;

  ir::Values run_packs(const ir::Instruction& loop, Share share, const Packing& packing,
                       const ir::Values& outer_indices);
  ir::Values fold_range(const ir::Instruction& loop, ir::Term begin, ir::Term end, ir::Term step,
                        const TermsAt& terms_at);
  ir::Values fold_pairwise(const ir::Instruction& loop, std::span<const ir::Values> terms);

  const LoopNest* nest_;
  const GpuPlan* plan_;
};

}  // namespace kiln::codegen
