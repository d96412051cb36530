// Widens arithmetic and memory accesses, and keeps inactive lanes harmless.
#include "codegen/vectorise_lanes.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/term.hpp"

namespace kiln::codegen {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

Value LaneBuilder::active(Lanes condition) {
  if (!mask_) return vector(condition);
  if (builder_->as_integer(condition.value) == 1) return mask_;
  return builder_->apply(Op::bit_and, mask_, vector(condition));
}

Value LaneBuilder::vector(Lanes lanes) {
  if (lanes.value.lanes == lanes_) return lanes.value;
  const Value base = builder_->splat(lanes.value, lanes_);
  if (!lanes.stride) return base;
  const Value lane = builder_->apply(Op::cast, base.type, builder_->lane_id(lanes_));
  const Value steps = builder_->apply(Op::multiply, lane, builder_->splat(lanes.stride, lanes_));
  return builder_->apply(Op::add, base, steps);
}

Lanes LaneBuilder::lane_id() {
  return {builder_->index(0), lanes_ == 1 ? Value{} : builder_->index(1)};
}

Lanes LaneBuilder::apply(Op op, DType type, const LanesList& operands) {
  const Lanes a = operands.front();
  const Lanes b = operands.back();
  if (op == Op::less && is_wide_ramp(a) && b.is_uniform()) return {ramp_below(a.value, b.value)};
  if (op == Op::less_equal && a.is_uniform() && is_wide_ramp(b)) {
    return {builder_->apply(Op::bit_not, ramp_below(b.value, a.value))};
  }
  const bool uniform = std::ranges::all_of(operands, &Lanes::is_uniform);
  Values values;
  for (const Lanes operand : operands) values.push_back(uniform ? operand.value : vector(operand));
  if (!uniform && is_integer_division(op)) values.back() = safe_divisor(b);
  return {builder_->apply_any(op, type, std::move(values))};
}

Lanes LaneBuilder::apply_linear(Op op, DType type, const LanesList& operands) {
  Lanes a = operands.front();
  Lanes b = operands.back();
  if (!a.stride && !b.stride) return apply(op, type, operands);
  if (op == Op::select) return {builder_->apply(op, a.value, operands[1].value, b.value), b.stride};
  const Value base = builder_->apply_any(
      op, type, operands.size() == 1 ? Values{a.value} : Values{a.value, b.value});
  const auto minus = [&](Value left, Value right) {
    return builder_->apply(Op::subtract, left ? left : builder_->integer(type, 0), right);
  };
  if (!a.stride && op != Op::subtract) std::swap(a, b);
  switch (op) {
    case Op::add: return {base, b.stride ? builder_->apply(op, a.stride, b.stride) : a.stride};
    case Op::subtract: return {base, b.stride ? minus(a.stride, b.stride) : a.stride};
    case Op::negate: return {base, minus({}, a.stride)};
    case Op::multiply: return {base, builder_->apply(op, a.stride, b.value)};
    case Op::shift_left:
      if (const auto count = builder_->as_integer(b.value); count && *count >= 0 && *count < 63) {
        return {base, Term(*builder_, a.stride) * (std::int64_t{1} << *count)};
      }
      return {base, builder_->apply(op, a.stride, b.value)};
    default: return {base, builder_->apply(op, type, a.stride)};
  }
}

bool LaneBuilder::is_wide_ramp(Lanes lanes) const {
  return lanes.value.type == DType::int64 && builder_->as_integer(lanes.stride) == 1;
}

// `base + lane < end`, in 32-bit lanes. The lanes that satisfy it form one cyclic interval, from
// just after the lane that holds the largest integer to just before the one that holds `end`. Both
// ends are clamped to lie near the row, in a way that keeps a full interval from looking empty.
Value LaneBuilder::ramp_below(Value base, Value end) {
  const Term first(*builder_, base);
  const auto clamped = [](Term distance, Term limit) {
    return distance.cast(DType::uint64)
        .apply(Op::minimum, limit.cast(DType::uint64))
        .cast(DType::uint32);
  };
  const Term before = clamped(std::numeric_limits<std::int64_t>::max() - first, first.like(lanes_));
  const Term last = clamped(end - first - 1, lanes_ - (first < end).cast(DType::int64));
  const Value position = vector({~before, before.like(1)});
  return builder_->apply(Op::less, position, vector({last - before}));
}

Value LaneBuilder::safe_divisor(Lanes divisor) {
  const bool is_safe = !divisor.stride && builder_->as_integer(divisor.value).value_or(0) > 0;
  if (!mask_ || is_safe) return vector(divisor);
  const Value one = vector({builder_->integer(divisor.value.type, 1)});
  return builder_->apply(Op::select, mask_, vector(divisor), one);
}

/// The offset of a vector access: a scalar, if `access` can hold the stride.
Value LaneBuilder::place(ir::Access& access, Lanes offset) {
  if (!offset.stride) return offset.value;
  const auto stride = builder_->as_integer(offset.stride);
  if (!stride || !std::in_range<std::int32_t>(*stride)) return vector(offset);
  access.lane_stride = static_cast<std::int32_t>(*stride);
  return offset.value;
}

/// The predicate of a vector access.
Value LaneBuilder::guard(Lanes predicate) {
  return mask_ || !predicate.is_uniform() ? active(predicate) : predicate.value;
}

/// The predicate of a scalar access that stands for all lanes'.
Value LaneBuilder::scalar_guard(Lanes predicate) {
  return predicate.is_uniform() ? predicate.value : builder_->any_lane(active(predicate));
}

LanesList LaneBuilder::load(ir::Access access, DType type, int fields, Lanes offset,
                            Lanes predicate) {
  LanesList results;
  if (offset.is_uniform()) {
    const Lanes zero{builder_->integer(type, 0)};
    for (const Value field :
         builder_->load(access, type, fields, 1, offset.value, scalar_guard(predicate))) {
      results.push_back(predicate.is_uniform()
                            ? Lanes{field}
                            : apply(Op::select, type, {predicate, {field}, zero}));
    }
    return results;
  }
  const Value where = place(access, offset);
  for (const Value field : builder_->load(access, type, fields, lanes_, where, guard(predicate))) {
    results.push_back({field});
  }
  return results;
}

void LaneBuilder::store(ir::Access access, Lanes offset, const LanesList& fields, Lanes predicate) {
  const bool uniform = offset.is_uniform() && std::ranges::all_of(fields, &Lanes::is_uniform);
  Values values;
  for (const Lanes field : fields) values.push_back(uniform ? field.value : vector(field));
  const Value where = place(access, offset);
  builder_->store(access, where, values, uniform ? scalar_guard(predicate) : guard(predicate));
}

Lanes LaneBuilder::atomic(ir::Atomic kind, ir::Access access, Lanes offset,
                          const LanesList& operands, Lanes predicate) {
  const Value where = place(access, offset);
  const Value first = vector(operands.front());
  const Value last = vector(operands.back());
  return {kind == ir::Atomic::compare_exchange
              ? builder_->compare_exchange(access, where, first, last, guard(predicate))
              : builder_->atomic(kind, access, where, first, guard(predicate))};
}

}  // namespace kiln::codegen
