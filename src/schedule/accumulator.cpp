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

DType key_type(DType type) {
  if (!is_floating(type)) return accumulator_type(type);
  return type == DType::float64 ? DType::int64 : DType::int32;
}

/// Prefers the higher key, and then the earlier position, so that the order of terms is free.
ir::Values choose(ir::Builder& builder, const ir::Values& left, const ir::Values& right) {
  const Term kept(builder, left[0]);
  const Term offered(builder, right[0]);
  const Term position(builder, left[1]);
  const Term unless_beaten =
      select(offered < kept, position, position.apply(Op::minimum, right[1]));
  return {kept.apply(Op::maximum, offered),
          select(kept < offered, position.like(right[1]), unless_beaten)};
}

}  // namespace

ir::Values to_accumulators(ir::Builder& builder, ir::Values terms) {
  for (Value& term : terms) term = builder.apply(Op::cast, accumulator_type(term.type), term);
  return terms;
}

Value search_key(ir::Builder& builder, Reduction reduction, Value term) {
  const bool seeks_lowest = reduction == Reduction::argmin;
  const Term x(builder, term);
  if (!is_floating(term.type)) return seeks_lowest ? ~x : x;
  const Term number = is_half(term.type) ? x.cast(DType::float32) : x;
  const Term bits = number.bitcast(key_type(term.type));
  const Term highest = bits.like(extreme(builder, bits.type(), true));
  const Term size = bits & highest;
  const Term key = seeks_lowest ? select(bits < 0, size, -size) : select(bits < 0, -size, size);
  return select(not_equal(number, number), highest, key);
}

ir::Values identities(ir::Builder& builder, Reduction reduction, DType type, DType position_type) {
  if (reduction == Reduction::sum) return {number(builder, type, 0)};
  if (reduction == Reduction::prod) return {number(builder, type, 1)};
  if (finds_position(reduction))
    return {extreme(builder, key_type(type), false), extreme(builder, position_type, true)};
  return {builder.apply(Op::cast, accumulator_type(type),
                        extreme(builder, type, reduction == Reduction::min))};
}

ir::Values combine(ir::Builder& builder, Reduction reduction, const ir::Values& left,
                   const ir::Values& right) {
  switch (reduction) {
    case Reduction::sum: return {builder.apply(Op::add, left[0], right[0])};
    case Reduction::prod: return {builder.apply(Op::multiply, left[0], right[0])};
    case Reduction::min: return {builder.apply(Op::minimum, left[0], right[0])};
    case Reduction::max: return {builder.apply(Op::maximum, left[0], right[0])};
    default: return choose(builder, left, right);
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
