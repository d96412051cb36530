// Spells NumPy's division, shifts, powers, conversions and boolean arithmetic in native operations.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ir/division.hpp"
#include "ir/float_terms.hpp"
#include "ir/lowering.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

int width_of(DType type) { return 8 * itemsize(type); }

Term shift(Op op, Term value, Term count) {
  const int last = width_of(value.type()) - 1;
  const Term in_range = equal(count & ~last, 0);
  if (op == Op::shift_right && is_signed_integer(value.type())) {
    return value >> select(in_range, count, last);
  }
  return select(in_range, value.apply(op, count & last), 0);
}

/// The exponent is not negative.
Term power_by_squaring(Term base, Term exponent) {
  Builder& builder = base.builder();
  const Values last = builder.while_(
      {base.like(1), base, exponent},
      [&](const Values& carried) -> Value { return not_equal(base.like(carried[2]), 0); },
      [&](const Values& carried) -> Values {
        const Term product = base.like(carried[0]);
        const Term square = base.like(carried[1]);
        const Term bits = base.like(carried[2]);
        return {select(equal(bits & 1, 0), product, product * square), square * square, bits >> 1};
      });
  return base.like(last.front());
}

Term integer_power(Term base, Term exponent) {
  if (is_unsigned_integer(base.type())) return power_by_squaring(base, exponent);
  // Only 1 and -1 have reciprocals that do not truncate to 0, and each is its own.
  const Term inverts = exponent < 0;
  const Term power = power_by_squaring(base, select(inverts, exponent & 1, exponent));
  return select(inverts & not_equal(abs(base), 1), 0, power);
}

Term saturate(Term x, DType type) {
  const bool is_signed = is_signed_integer(type);
  const int digits = width_of(type) - (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, digits);
  // A float twice as wide holds both bounds exactly, and clamps to each in one instruction.
  if (width_of(x.type()) >= std::max(32, 2 * width_of(type))) {
    const Term number = is_signed ? select(is_nan(x), 0, x) : x;
    const double least = is_signed ? -limit : 0;
    const Term raised = select(number > least, number, least);
    return select(raised < limit - 1, raised, limit - 1).cast(type);
  }
  const std::uint64_t largest = UINT64_MAX >> static_cast<unsigned>(64 - digits);
  const Term truncated = x.cast(type);
  const Term capped = select(x < limit, truncated, largest);
  if (!is_signed) return select(x > 0, capped, 0);
  return select(x > -limit, capped, select(is_nan(x), 0, truncated.like(~largest)));
}

Term convert(Term x, DType type) {
  if (x.type() == type) return x;
  if (is_bool(type)) return not_equal(x, 0);
  return is_floating(x.type()) && is_integer(type) ? saturate(x, type) : x.cast(type);
}

/// Not every target has these for integers of less than 32 bits.
bool needs_whole_words(Op op) {
  return op == Op::multiply_high || op == Op::population_count || op == Op::leading_zeros;
}

Term in_whole_words(Op op, Term a, Term b) {
  const int width = width_of(a.type());
  if (op == Op::multiply_high) {
    return (a.cast(DType::int32) * b.cast(DType::int32) >> width).cast(a.type());
  }
  const Term count = (a.cast(DType::uint32) & ((1 << width) - 1)).apply(op);
  return (op == Op::leading_zeros ? count - (32 - width) : count).cast(a.type());
}

bool is_boolean_arithmetic(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::minimum || op == Op::maximum ||
         op == Op::less || op == Op::less_equal || op == Op::abs;
}

Term boolean_arithmetic(Op op, Term a, Term b) {
  switch (op) {
    case Op::add:
    case Op::maximum: return a | b;
    case Op::less: return ~a & b;
    case Op::less_equal: return ~a | b;
    default: return a & b;
  }
}

class DerivedLowering final : public Rewriter {
 public:
  DerivedLowering(const Kernel& source, Legality legality)
      : Rewriter(source), legality_(legality) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    if (!is_derived(instruction)) return copy(instruction);
    // An operation of one operand has it as both.
    const Term a = term(mapped(instruction.operands.front()));
    const Term b = term(mapped(instruction.operands.back()));
    if (needs_whole_words(instruction.op)) return {in_whole_words(instruction.op, a, b)};
    switch (instruction.op) {
      case Op::convert: return {convert(a, instruction.results.front().type)};
      case Op::floor_divide: return {floor_divide(a, b, legality_)};
      case Op::remainder: return {remainder(a, b, legality_)};
      case Op::saturating_shift_left: return {shift(Op::shift_left, a, b)};
      case Op::saturating_shift_right: return {shift(Op::shift_right, a, b)};
      case Op::pow: return {integer_power(a, b)};
      case Op::real: return {a};
      case Op::imag: return {a.like(0)};
      default: return {boolean_arithmetic(instruction.op, a, b)};
    }
  }

  Legality legality_;
};

}  // namespace

bool is_derived(const Instruction& instruction) {
  const Op op = instruction.op;
  if (!is_scalar_op(op)) return false;
  const DType type = instruction.operands.front().type;
  return info(op).op_class == OpClass::derived || (op == Op::pow && is_integer(type)) ||
         (is_bool(type) && is_boolean_arithmetic(op)) ||
         (itemsize(type) < 4 && needs_whole_words(op));
}

Kernel lower_derived(const Kernel& kernel, Legality legality) {
  return DerivedLowering(kernel, legality).run();
}

}  // namespace kiln::ir
