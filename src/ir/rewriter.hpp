// The base of passes, which copy a kernel while replacing some of its instructions.
#pragma once

#include <optional>

#include "ir/builder.hpp"
#include "ir/term.hpp"

namespace kiln::ir {

/// The copy is built by a `Builder`, so every pass also simplifies and hoists.
class Rewriter {
 public:
  /// The new kernel starts with the source's signature, unless another is given.
  explicit Rewriter(const Kernel& source) : Rewriter(source, source.signature) {}
  Rewriter(const Kernel& source, Signature signature);
  /// Builds within a kernel that is under way, by `expand` instead of `run`.
  Rewriter(const Kernel& source, Builder& builder);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  Kernel run();

 protected:
  /// Builds what stands for the instruction, and returns what stands for its results.
  virtual Values rewrite(const Instruction& instruction) { return copy(instruction); }

  /// Builds the same instruction on the mapped operands, rewriting its regions.
  Values copy(const Instruction& instruction);

  /// Builds an `atomic` of the same kind, on these operands.
  Value copy_atomic(const Instruction& instruction, const Values& operands);

  using Expander = std::function<Values(const Region& region, const Values& arguments)>;
  /// Builds the same kind of control flow on these operands, with its regions from `expander`.
  Values copy_control(const Instruction& instruction, const Values& operands,
                      const Expander& expander);
  /// Rewrites one instruction and records its results.
  void visit(const Instruction& instruction);

  /// Rewrites the region's instructions in the current place, with `arguments` for its parameters.
  /// Returns its yields. A region may be expanded any number of times.
  Values expand(const Region& region, const Values& arguments);

  /// What a `reduce` starts from, and two of its totals folded into one. A `parallel` has none.
  Values identities(const Instruction& loop) const;
  Values combine(const Instruction& loop, const Values& left, const Values& right);

  /// What stands for a value of the source.
  Value mapped(Value value) const { return mapped_[value.id]; }
  Values mapped(const Values& values) const;
  void map(const Values& from, const Values& to);

  const Kernel& source() const { return *source_; }
  Builder& builder() { return builder_; }
  Term term(Value value) { return {builder_, value}; }
  Term index(std::int64_t number) { return term(builder_.index(number)); }

 private:
  const Kernel* source_;
  std::optional<Builder> own_builder_;
  Builder& builder_;
  Values mapped_;
};

}  // namespace kiln::ir
