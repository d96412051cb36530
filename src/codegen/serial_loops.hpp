// Runs the axes of a `parallel` or a `reduce` as nested serial loops.
#pragma once

#include <span>

#include "ir/rewriter.hpp"

namespace kiln::codegen {

/// The base of mappings. Unless a subclass steps in, every logical loop runs whole, in order.
class SerialLoops : public ir::Rewriter {
 public:
  using Rewriter::Rewriter;

  /// The most terms that a floating-point accumulator takes before it is folded into another.
  static constexpr std::int64_t block_terms = 256;

 protected:
  /// The indices `first`, `first + step`… that lie below an axis's extent. There may be none.
  struct Share {
    ir::Value first;
    ir::Value step;
  };

  ir::Values rewrite(const ir::Instruction& instruction) override;

  /// Runs `shares` of the loop's innermost axes, and all of the others. Returns the fold of the
  /// terms that it met, if the loop is a `reduce`.
  ir::Values run_serially(const ir::Instruction& loop, std::span<const Share> shares = {});

  ir::Values identities(const ir::Instruction& loop) const;
  ir::Values combine(const ir::Instruction& loop, const ir::Values& left, const ir::Values& right);

 private:
  ir::Values run_axes(const ir::Instruction& loop, std::span<const Share> shares,
                      const ir::Values& outer_indices);
  bool needs_blocks(const ir::Instruction& loop, ir::Value extent);
};

}  // namespace kiln::codegen
