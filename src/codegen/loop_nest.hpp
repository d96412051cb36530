// Measures a logical kernel's loops and accesses, for the arguments of one launch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codegen/index_form.hpp"
#include "codegen/work.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen {

/// A logical kernel with what is known of its arguments. Mapping may use these numbers to choose
/// among a bounded set of kernels; it never writes them into one.
struct Problem {
  ir::Kernel kernel;
  /// One for each scalar. Extents and strides are exact; other values read 0.
  std::vector<std::int64_t> scalars;
  /// One for each buffer: a power of two that divides its address.
  std::vector<int> alignments;
};

class LoopNest {
 public:
  struct Axis {
    ir::Value index;
    std::int64_t extent = 1;  ///< Where it depends on other axes, at their first index.
    bool is_constant = false;
  };

  /// A `parallel` or a `reduce`.
  struct Loop {
    const ir::Instruction* instruction = nullptr;
    int parent = -1;
    std::vector<Axis> axes;
    std::int64_t size = 1;  ///< The product of the extents.
    std::int64_t runs = 1;  ///< How often the body runs in the whole launch.
    std::int64_t cost = 0;  ///< Of one run of the body, without its children.
    std::int64_t code = 0;  ///< Likewise, if each `loop` and `while_` made one step.
    bool iterates = false;  ///< Whether it has one of those, in its body or to combine terms.
    std::vector<int> children;

    bool is_reduction() const { return instruction->op == ir::Op::reduce; }
  };

  /// A load, a store or an atomic.
  struct Access {
    const ir::Instruction* instruction = nullptr;
    int loop = 0;  ///< The innermost around it.
    int bytes = 0;
    bool is_conditional = false;  ///< Whether it has a predicate, or lies in a branch or a `loop`.

    bool is_store() const { return instruction->op == ir::Op::store; }
  };

  /// Refers to the problem, which must outlive it.
  explicit LoopNest(const Problem& problem);

  /// In program order, so the kernel's outermost `parallel` comes first.
  const std::vector<Loop>& loops() const { return loops_; }
  const Loop& root() const { return loops_.front(); }
  const Loop& loop_of(const ir::Instruction& instruction) const;
  /// Those within the root.
  const std::vector<Access>& accesses() const { return accesses_; }

  /// What `stride` gives where the distance varies or is unknown, as in a gather: far, and odd.
  static constexpr std::int64_t scattered = 4097;

  const IndexForm& offset(const Access& access) const {
    return values_[access.instruction->operands[0].id];
  }

  /// The bytes by which the access moves when the axis advances.
  std::int64_t stride(const Access& access, const Axis& axis) const;

  /// The distinct bytes that the access touches in the whole launch, at most.
  std::int64_t footprint(const Access& access) const;

  /// Whether any access is conditional, or scattered along some axis.
  bool has_irregular_access() const;

  /// The cost of the whole launch, in scalar additions.
  double work() const;

 private:
  void measure(const ir::Region& region, int loop, bool is_conditional);
  void enter(const ir::Instruction& instruction, int parent);

  std::span<const std::int64_t> scalars_;
  WorkEstimate estimate_;
  std::vector<IndexForm> values_;
  std::vector<bool> is_true_;  ///< By value: whether it is that constant.
  std::vector<Loop> loops_;
  std::vector<Access> accesses_;
};

}  // namespace kiln::codegen
