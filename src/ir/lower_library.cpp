// Expands library operations inline, and completes those that SLEEF gives for part of the range.
#include <numbers>

#include "ir/float_terms.hpp"
#include "ir/inline_math.hpp"
#include "ir/lowering.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// SLEEF's `sinh` and `cosh` overflow where `exp` does, its `asinh` and `acosh` where the square
// does, its `log1p` a little before infinity, and its `fmod` where the quotient does. Its `tan`,
// `asinh` and `log1p` lose the smallest subnormals, sign and all.
bool has_short_range(Op op) {
  return op == Op::sinh || op == Op::cosh || op == Op::asinh || op == Op::acosh ||
         op == Op::log1p || op == Op::fmod || op == Op::tan;
}

/// For a function whose slope at 0 is 1.
Term keeping_tiny(Op op, Term x) { return select(abs(x) < 0x1p-60, x, x.apply(op)); }

Term full_hyperbolic(Op op, Term x) {
  const Term is_large = abs(x) > (is_single(x) ? 88 : 709);
  return select(is_large, x - copysign(1, x), x).apply(op) *
         select(is_large, x.like(std::numbers::e), 1);
}

// Multiples of the divisor are taken out first, which is exact.
Term full_fmod(Term x, Term y) {
  const double step = is_single(x) ? 0x1p100 : 0x1p900;
  const Term smaller = except_where(abs(x) > abs(y) * step, x, [&] {
    return x.apply(Op::fmod, y * step * step).apply(Op::fmod, y * step);
  });
  return smaller.apply(Op::fmod, y);
}

Term over_full_range(Op op, Term x, Term y) {
  constexpr double large = 0x1p60;
  const auto log_of_double = [&] { return abs(x).apply(Op::log) + std::numbers::ln2; };
  switch (op) {
    case Op::fmod: return full_fmod(x, y);
    case Op::tan: return keeping_tiny(op, x);
    case Op::log1p:
      return except_where(x > large, keeping_tiny(op, x), [&] { return x.apply(Op::log); });
    case Op::acosh: return except_where(x > large, x.apply(op), log_of_double);
    case Op::asinh:
      return except_where(abs(x) > large, keeping_tiny(op, x),
                          [&] { return copysign(log_of_double(), x); });
    default: return full_hyperbolic(op, x);
  }
}

class LibraryLowering final : public Rewriter {
 public:
  LibraryLowering(const Kernel& source, Legality legality)
      : Rewriter(source), legality_(legality) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    if (!is_expanded(op, legality_)) return copy(instruction);
    const Term x = term(mapped(instruction.operands.front()));
    const Term y = term(mapped(instruction.operands.back()));
    return {has_short_range(op) ? over_full_range(op, x, y) : inline_formula(op)(x)};
  }

  Legality legality_;
};

}  // namespace

bool is_expanded(Op op, Legality legality) {
  return has_short_range(op) || (legality.inline_math && inline_formula(op) != nullptr);
}

Kernel lower_library(const Kernel& kernel, Legality legality) {
  return LibraryLowering(kernel, legality).run();
}

}  // namespace kiln::ir
