// Identities and combining functions of reductions.
#include "schedule/accumulator.hpp"

#include <limits>

#include "ir/term.hpp"

namespace kiln::schedule {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;

Value number(ir::Builder& builder, DType type, int value) {
  const Value real = builder.integer(real_type(type), value);
  if (!is_complex(type)) return real;
  return builder.apply(Op::make_complex, real, builder.integer(real.type, 0));
}

Value extreme(ir::Builder& builder, DType type, bool highest) {
  if (is_floating(type)) {
    const double infinity = std::numeric_limits<double>::infinity();
    return builder.real(type, highest ? infinity : -infinity);
  }
  if (!is_signed_integer(type)) return builder.integer(type, highest ? -1 : 0);
  const std::int64_t top = std::numeric_limits<std::int64_t>::max() >> (64 - 8 * itemsize(type));
  return builder.integer(type, highest ? top : -top - 1);
}

/// Prefers NaN, then the extreme, then the earlier position, so that the order of terms is free.
ir::Values choose(ir::Builder& builder, bool lowest, const ir::Values& left,
                  const ir::Values& right) {
  const Term kept(builder, left[0]);
  const Term offered(builder, right[0]);
  const Term is_earlier = Term(builder, right[1]) < left[1];
  Term wins = (lowest ? offered < kept : kept < offered) | (equal(offered, kept) & is_earlier);
  if (is_floating(kept.type())) {
    wins = wins | (not_equal(offered, offered) & (equal(kept, kept) | is_earlier));
  }
  return {select(wins, offered, kept), select(wins, Term(builder, right[1]), left[1])};
}

}  // namespace

ir::Values to_accumulators(ir::Builder& builder, ir::Values terms) {
  for (Value& term : terms) term = builder.apply(Op::cast, accumulator_type(term.type), term);
  return terms;
}

ir::Values identities(ir::Builder& builder, Reduction reduction, DType type, DType position_type) {
  if (reduction == Reduction::sum) return {number(builder, type, 0)};
  if (reduction == Reduction::prod) return {number(builder, type, 1)};
  const bool seeks_lowest = reduction == Reduction::min || reduction == Reduction::argmin;
  ir::Values values{
      builder.apply(Op::cast, accumulator_type(type), extreme(builder, type, seeks_lowest))};
  if (finds_position(reduction)) values.push_back(extreme(builder, position_type, true));
  return values;
}

ir::Values combine(ir::Builder& builder, Reduction reduction, const ir::Values& left,
                   const ir::Values& right) {
  switch (reduction) {
    case Reduction::sum: return {builder.apply(Op::add, left[0], right[0])};
    case Reduction::prod: return {builder.apply(Op::multiply, left[0], right[0])};
    case Reduction::min: return {builder.apply(Op::minimum, left[0], right[0])};
    case Reduction::max: return {builder.apply(Op::maximum, left[0], right[0])};
    default: return choose(builder, reduction == Reduction::argmin, left, right);
  }
}

ir::Values combine(ir::Builder& builder, const Function& function, const ir::Values& left,
                   const ir::Values& right) {
  ir::Values arguments = joined(left, right);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = builder.apply(Op::cast, function.kernel.body.parameters[i].type, arguments[i]);
  return to_accumulators(builder, expand(function, builder, arguments));
}

}  // namespace kiln::schedule
