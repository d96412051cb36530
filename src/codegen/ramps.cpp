// A ramp that does not wrap is monotonic, so what holds at both of its ends holds in every lane.
#include "codegen/ramps.hpp"

#include <algorithm>
#include <cstdlib>

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Term;
using Stride = std::optional<std::int64_t>;

/// No run of rows spans all the values of 32 bits, so one that wraps shows it at its ends.
constexpr std::int64_t max_stride = 1 << 20;

bool is_still(Ramp ramp) { return ramp.stride == 0; }

Stride scaled(std::int64_t stride, Stride factor) {
  if (!factor || *factor < -max_stride || *factor > max_stride) return std::nullopt;
  return stride * *factor;
}

}  // namespace

std::optional<Ramp> RampBuilder::apply(Op op, DType type, std::span<const Ramp> operands) {
  const auto is_exact = [](DType exact) { return is_integer(exact) || is_bool(exact); };
  const Ramp a = operands.front();
  const Ramp b = operands.back();
  if (!is_exact(type) || !is_exact(b.base.type) || op == Op::pow) return std::nullopt;
  if (op == Op::quotient || op == Op::floor_divide) return divide(a, b, false);
  if (op == Op::modulo || op == Op::remainder) return divide(a, b, true);

  const Stride stride = std::ranges::all_of(operands, is_still) ? 0 : stride_of(op, type, operands);
  if (!stride || std::abs(*stride) > max_stride) return std::nullopt;
  ir::Values bases(operands.size());
  std::ranges::transform(operands, bases.begin(), &Ramp::base);
  return Ramp{builder_->apply_any(op, type, std::move(bases)), *stride};
}

Stride RampBuilder::stride_of(Op op, DType type, std::span<const Ramp> operands) {
  const Ramp a = operands.front();
  const Ramp b = operands.back();
  switch (op) {
    case Op::add: return a.stride + b.stride;
    case Op::subtract: return a.stride - b.stride;
    case Op::negate: return -a.stride;
    case Op::multiply:
      if (is_still(a)) return scaled(b.stride, builder_->as_integer(a.base));
      return is_still(b) ? scaled(a.stride, builder_->as_integer(b.base)) : std::nullopt;
    case Op::cast:
    case Op::convert:
    case Op::bitcast:
      if (itemsize(type) < 4) return std::nullopt;
      if (itemsize(type) > itemsize(a.base.type)) assume_no_wrap(a);
      return a.stride;
    case Op::minimum:
    case Op::maximum:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal: return bound(op, a, b);
    case Op::select: return choose(operands);
    default: return std::nullopt;
  }
}

RampBuilder::Ends RampBuilder::assume_no_wrap(Ramp ramp) {
  const Term first = term(ramp.base);
  const Term last = first + last_.cast(first.type()) * ramp.stride;
  const Ends ends = ramp.stride < 0 ? Ends{last, first} : Ends{first, last};
  assume(ends.lowest <= ends.highest);
  return ends;
}

/// A ramp is taken to stay on one side of a limit, and for an extreme, on the side where it wins.
Stride RampBuilder::bound(Op op, Ramp a, Ramp b) {
  if (!is_still(a) && !is_still(b)) return std::nullopt;
  const Ramp ramp = is_still(a) ? b : a;
  const Term limit = term(is_still(a) ? a.base : b.base);
  const auto [lowest, highest] = assume_no_wrap(ramp);
  const auto compared = [&](Term end) {
    return is_still(a) ? limit.apply(op, end) : end.apply(op, limit);
  };
  switch (op) {
    case Op::minimum: assume(highest <= limit); return ramp.stride;
    case Op::maximum: assume(limit <= lowest); return ramp.stride;
    case Op::equal:
    case Op::not_equal: assume((highest < limit) | (limit < lowest)); return 0;
    default: assume(equal(compared(lowest), compared(highest))); return 0;
  }
}

/// Between a ramp and a fixed value, as at the edge of an array, the ramp is taken to be chosen.
Stride RampBuilder::choose(std::span<const Ramp> operands) {
  const Ramp then = operands[1];
  const Ramp otherwise = operands[2];
  if (then.stride == otherwise.stride) return then.stride;
  if (!is_still(then) && !is_still(otherwise)) return std::nullopt;
  const Term condition = term(operands[0].base);
  assume(is_still(otherwise) ? condition : ~condition);
  return then.stride + otherwise.stride;
}

std::optional<Ramp> RampBuilder::divide(Ramp dividend, Ramp divisor, bool gives_remainder) {
  const std::int64_t span = dividend.stride * (lanes_ - 1);
  const std::optional<std::int64_t> known = builder_->as_integer(divisor.base);
  if (!is_still(divisor) || span < 0 || (known && *known <= 2 * span) || is_bool(divisor.base.type))
    return std::nullopt;
  const Term first = term(dividend.base);
  const Term positive = term(divisor.base).apply(Op::maximum, 1);
  const Term remainder = first % positive;
  if (span > 0) assume_no_wrap(dividend);
  assume((first >= 0) & (term(divisor.base) > 0) &
         (positive - remainder > last_.cast(first.type()) * dividend.stride));
  return gives_remainder ? Ramp{remainder, dividend.stride} : Ramp{first / positive, 0};
}

}  // namespace kiln::codegen
