// Turns relaxed arithmetic into fused multiply-adds and reciprocals.
#include <optional>
#include <utility>
#include <vector>

#include "ir/float_terms.hpp"
#include "ir/lowering.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

/// Each operation is built in its exact form too, for the readers that are not relaxed. Whichever
/// form nothing reads is dead code.
class RelaxedLowering final : public Rewriter {
 public:
  RelaxedLowering(const Kernel& source, Legality legality)
      : Rewriter(source), contracts_(legality.has_fma), definitions_(source) {}

 private:
  struct Product {
    Term left;
    Term right;

    Term rounded() const { return left * right; }
  };

  Values rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::add) return {accumulate(instruction)};
    if (!is_relaxed(instruction.op)) return copy(instruction);
    const Value a = instruction.operands.front();
    const Value b = instruction.operands.back();
    switch (instruction.op) {
      case Op::relaxed_add: return {contracted(a, b, false).value_or(exact(a) + exact(b))};
      case Op::relaxed_subtract: return {contracted(a, b, true).value_or(exact(a) - exact(b))};
      case Op::relaxed_multiply:
      case Op::relaxed_divide: return {factors(instruction).rounded()};
      case Op::relaxed_sqrt: return {sqrt(exact(a))};
      default: return {exact(a)};
    }
  }

  Term exact(Value value) { return term(mapped(value)); }

  // A reciprocal leaves the loops that its divisor does not depend on, and serves every division
  // by that divisor.
  Product factors(const Instruction& product) {
    const Value right = product.operands.back();
    return {exact(product.operands.front()),
            product.op == Op::relaxed_divide ? reciprocal(right) : exact(right)};
  }

  Term reciprocal(Value divisor) {
    const Instruction* root = definitions_.of(divisor, Op::relaxed_sqrt);
    return root != nullptr ? exact(root->operands.front()).apply(Op::rsqrt) : 1 / exact(divisor);
  }

  std::optional<Product> as_product(Value value) {
    const Instruction* product = definitions_.of(value, Op::relaxed_multiply);
    if (product == nullptr) product = definitions_.of(value, Op::relaxed_divide);
    if (product == nullptr || !contracts_) return std::nullopt;
    return factors(*product);
  }

  /// `a + b` or `a - b` with one rounding, if either is a relaxed product.
  std::optional<Term> contracted(Value a, Value b, bool subtracts) {
    const auto with_sign = [&](Term x) { return subtracts ? -x : x; };
    if (const auto last = as_product(b)) return fma(with_sign(last->left), last->right, exact(a));
    if (const auto first = as_product(a))
      return fma(first->left, first->right, with_sign(exact(b)));
    return std::nullopt;
  }

  // The mappers write a sum's additions themselves, as plain ones.
  Term accumulate(const Instruction& sum) {
    const Value a = sum.operands.front();
    const Value b = sum.operands.back();
    for (const auto& [addend, rest] : {std::pair{b, a}, std::pair{a, b}}) {
      const Instruction* marked = definitions_.of(addend, Op::relaxed_addend);
      if (marked == nullptr) continue;
      if (const auto product = as_product(marked->operands.front())) {
        return fma(product->left, product->right, exact(rest));
      }
    }
    return exact(a) + exact(b);
  }

  bool contracts_;
  Definitions definitions_;
};

}  // namespace

Kernel lower_relaxed(const Kernel& kernel, Legality legality) {
  return RelaxedLowering(kernel, legality).run();
}

}  // namespace kiln::ir
