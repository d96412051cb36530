// Elementwise comparison and classification.
#include <utility>

#include "kiln/operators.hpp"
#include "kiln/reduction.hpp"
#include "ops/call.hpp"
#include "ops/formulas.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

using formulas::holds_for_unequal;

bool is_signed_array(const Operand& operand) {
  return operand.array() != nullptr && is_signed_integer(graph::type_of(*operand.array()));
}

int side_of_range(const Operand& operand, DType type) {
  return operand.array() == nullptr ? ops::side_of_range(operand.scalar(), type) : 0;
}

/// No type holds both uint64 and negative values, so those are told apart by their sign.
Handle compare_mixed(const Call& call, ir::Op op, const Operand& left, const Operand& right) {
  const bool left_is_signed = is_signed_array(left);
  AnyArray negative = AnyArray(Handle(*(left_is_signed ? left : right).array())) < 0;
  AnyArray as_unsigned(call.apply(op, left, right));
  return where(std::move(negative), holds_for_unequal(op, left_is_signed), std::move(as_unsigned))
      .handle();
}

Handle compare(const Call& call, ir::Op op, const Operand& left, const Operand& right) {
  if (is_integer(call.type())) {
    const int order = side_of_range(left, call.type()) - side_of_range(right, call.type());
    if (order != 0) {
      return call.constant(holds_for_unequal(op, order < 0),
                           left.array() != nullptr ? left : right);
    }
    if (call.type() == DType::uint64 && (is_signed_array(left) || is_signed_array(right))) {
      return compare_mixed(call, op, left, right);
    }
  }
  return call.apply(op, left, right);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

using ir::Op;
using ops::Call;
using ops::compare;

Handle equal(const Operand& x, const Operand& y) {
  return compare(Call(signatures::equal, x, y), Op::equal, x, y);
}

Handle not_equal(const Operand& x, const Operand& y) {
  return compare(Call(signatures::not_equal, x, y), Op::not_equal, x, y);
}

Handle less(const Operand& x, const Operand& y) {
  return compare(Call(signatures::less, x, y), Op::less, x, y);
}

Handle less_equal(const Operand& x, const Operand& y) {
  return compare(Call(signatures::less_equal, x, y), Op::less_equal, x, y);
}

Handle greater(const Operand& x, const Operand& y) {
  return compare(Call(signatures::greater, x, y), Op::less, y, x);
}

Handle greater_equal(const Operand& x, const Operand& y) {
  return compare(Call(signatures::greater_equal, x, y), Op::less_equal, y, x);
}

Handle isnan(const Operand& x) {
  const Call call(signatures::isnan, x);
  if (!is_inexact(call.type())) return call.constant(false, x);
  AnyArray value = call.array(x);
  AnyArray again = value;
  return call.apply(Op::not_equal, Operand(std::move(value)), Operand(std::move(again)));
}

Handle isinf(const Operand& x) {
  const Call call(signatures::isinf, x);
  return is_inexact(call.type()) ? ops::formulas::is_infinite(call.array(x), call.type()).handle()
                                 : call.constant(false, x);
}

Handle isfinite(const Operand& x) {
  const Call call(signatures::isfinite, x);
  return is_inexact(call.type()) ? ops::formulas::is_finite(call.array(x), call.type()).handle()
                                 : call.constant(true, x);
}

Handle signbit(const Operand& x) {
  const Call call(signatures::signbit, x);
  if (is_floating(call.type())) return (kiln::copysign(1, call.array(x)) < 0).handle();
  return is_signed_integer(call.type()) ? (call.array(x) < 0).handle() : call.constant(false, x);
}

bool array_equal(const Operand& x, const Operand& y) {
  static constexpr Signature function{"array_equal", rules::predicate};
  const Handle& left = ops::peek(function.name, x);
  const Handle& right = ops::peek(function.name, y);
  ops::check_same_device(function.name, graph::device_of(left), graph::device_of(right));
  ops::check_number(function.name, graph::type_of(left));
  ops::check_number(function.name, graph::type_of(right));
  if (graph::shape_of(left) != graph::shape_of(right)) return false;
  return kiln::all(AnyArray(compare(Call(function, x, y), Op::equal, x, y))).item<bool>();
}

}  // namespace kiln::detail::untyped
