// Measures a logical kernel's loops and accesses, for the arguments of one launch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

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
    std::int64_t cost = 0;  ///< Of one run of the body, without the loops in it.
    std::vector<int> children;

    bool is_reduction() const { return instruction->op == ir::Op::reduce; }
  };

  /// A load or a store.
  struct Access {
    const ir::Instruction* instruction = nullptr;
    int loop = 0;  ///< The innermost around it.
    int bytes = 0;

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

  /// The bytes by which the access moves when the axis advances.
  std::int64_t stride(const Access& access, const Axis& axis) const;

  /// The distinct bytes that the access touches in the whole launch.
  std::int64_t footprint(const Access& access) const;

  /// The cost of the whole launch, in scalar additions.
  double work() const;

 private:
  /// An index expression: a constant plus multiples of axes, by their values' ids.
  struct Linear {
    std::int64_t constant = 0;
    std::vector<std::pair<std::uint32_t, std::int64_t>> terms;
    bool is_literal = false;
  };

  void measure(const ir::Region& region, int loop);
  void enter(const ir::Instruction& instruction, int parent);
  Linear evaluate(const ir::Instruction& instruction) const;

  std::span<const std::int64_t> scalars_;
  std::vector<Linear> values_;
  std::vector<Loop> loops_;
  std::vector<Access> accesses_;
};

}  // namespace kiln::codegen
