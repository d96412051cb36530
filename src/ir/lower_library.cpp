// Expands library operations inline, or completes those that SLEEF gives for part of the range.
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

// While the quotient is small enough to be counted exactly, rounding can only make it one too high,
// and the remainder of either is exact.
Term inline_fmod(Term x, Term y) {
  const Term divisor = abs(y);
  const Term ratio = abs(x) / divisor;
  const Term rest = fma(-ratio.apply(Op::trunc), divisor, abs(x));
  return except_where((ratio >= 1 / format_of(x).epsilon()) | is_infinite(y),
                      copysign(rest + select(rest < 0, divisor, 0), x),
                      [&] { return full_fmod(x, y); });
}

/// A function of one operand has it as both.
using Formula = Term (*)(Term x, Term y);

template <Term (*Function)(Term)>
Term unary(Term x, Term /*y*/) {
  return Function(x);
}

Formula inline_formula(Op op) {
  switch (op) {
    case Op::exp: return unary<math::exp>;
    case Op::expm1: return unary<math::expm1>;
    case Op::log: return unary<math::log>;
    case Op::log1p: return unary<math::log1p>;
    case Op::log2: return unary<math::log2>;
    case Op::log10: return unary<math::log10>;
    case Op::sin: return unary<math::sin>;
    case Op::cos: return unary<math::cos>;
    case Op::tan: return unary<math::tan>;
    case Op::asin: return unary<math::asin>;
    case Op::acos: return unary<math::acos>;
    case Op::atan: return unary<math::atan>;
    case Op::atan2: return math::atan2;
    case Op::sinh: return unary<math::sinh>;
    case Op::cosh: return unary<math::cosh>;
    case Op::tanh: return unary<math::tanh>;
    case Op::asinh: return unary<math::asinh>;
    case Op::acosh: return unary<math::acosh>;
    case Op::atanh: return unary<math::atanh>;
    case Op::erf: return unary<math::erf>;
    case Op::pow: return math::pow;
    case Op::hypot: return math::hypot;
    case Op::fmod: return inline_fmod;
    default: return nullptr;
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
    return {legality_.inline_math ? inline_formula(op)(x, y) : over_full_range(op, x, y)};
  }

  Legality legality_;
};

}  // namespace

bool is_expanded(Op op, Legality legality) {
  return legality.inline_math ? inline_formula(op) != nullptr : has_short_range(op);
}

Kernel lower_library(const Kernel& kernel, Legality legality) {
  return LibraryLowering(kernel, legality).run();
}

}  // namespace kiln::ir
