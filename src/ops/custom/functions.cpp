// The elementwise functions on traced values, with the types and the meaning that arrays have.
#include <span>
#include <string_view>
#include <unordered_map>

#include "core/format.hpp"
#include "core/gate.hpp"
#include "graph/fast_math.hpp"
#include "ops/custom/operand.hpp"
#include "ops/formulas.hpp"
#include "ops/scalar.hpp"
#include "trace/math.hpp"

namespace kiln::ops {
namespace {

using ir::Op;
using trace::Value;

class TracedCall {
 public:
  TracedCall(const detail::Signature& function, std::span<const TracedOperand> operands)
      : function_(function), operands_(operands), typing_(resolve()) {
    if (!typing_.accepted) fail<TypeError>("{}: does not take {}", function.name, typing_.common);
  }

  /// The type in which the function computes.
  DType type() const { return typing_.computation; }
  DType result_type() const { return typing_.result; }
  std::size_t arity() const { return operands_.size(); }
  const TracedOperand& operand(std::size_t position) const { return operands_[position]; }

  Value operator[](std::size_t position) const {
    const bool is_condition = position == 0 && function_.rule.has_condition;
    return traced_as(function_.name, operands_[position], is_condition ? DType::bool_ : type());
  }

  /// -1 or 1 for a C++ integer that lies below or above the type's range.
  int side_of_range(std::size_t position) const {
    const TracedOperand& given = operands_[position];
    return given.is_traced ? 0 : ops::side_of_range(given.scalar, type());
  }

 private:
  detail::Typing resolve() const {
    const auto at = [&](std::size_t position) {
      return detail::OperandType{type_of(operands_[position]), !operands_[position].is_traced};
    };
    if (arity() == 1) return detail::resolve(function_.rule, {at(0)});
    if (arity() == 2) return detail::resolve(function_.rule, {at(0), at(1)});
    return detail::resolve(function_.rule, {at(0), at(1), at(2)});
  }

  const detail::Signature& function_;
  std::span<const TracedOperand> operands_;
  detail::Typing typing_;
};

using Formula = Value (*)(const TracedCall& call);

template <Op Primitive>
Value primitive(const TracedCall& call) {
  const Op op = graph::scoped(Primitive, call.type());
  const Value a = call[0];
  if (call.arity() == 1) return trace::apply(op, a);
  const Value b = call[1];
  return call.arity() == 2 ? trace::apply(op, a, b) : trace::apply(op, a, b, call[2]);
}

/// For a function that leaves values of the kinds before `Least` as they are.
template <Op Primitive, detail::Kind Least = detail::Kind::floating>
Value from_kind(const TracedCall& call) {
  return detail::kind_of(call.type()) >= Least ? primitive<Primitive>(call) : call[0];
}

Value square(const TracedCall& call) {
  const Value x = call[0];
  return trace::apply(graph::scoped(Op::multiply, call.type()), x, x);
}

Value reciprocal(const TracedCall& call) {
  return trace::apply(graph::scoped(Op::divide, call.type()), 1, call[0]);
}

Value power(const TracedCall& call) {
  if (call.operand(1).is_traced) return primitive<Op::pow>(call);
  const Scalar& exponent = call.operand(1).scalar;
  check_exponent(exponent, call.type());
  const double value = real_of(exponent);
  if (exponent.imag == 0) {
    if (value == 2) return square(call);
    if (value == 0.5) return trace::apply(graph::scoped(Op::sqrt, call.type()), call[0]);
    if (value == -1) return reciprocal(call);
    if (const auto power = formulas::quick_power([&] { return call[0]; }, value, call.type()))
      return *power;
  }
  return primitive<Op::pow>(call);
}

Value multiply_add(const TracedCall& call) {
  return is_floating(call.type()) ? primitive<Op::fma>(call) : call[0] * call[1] + call[2];
}

Value sign(const TracedCall& call) {
  const Value x = call[0];
  return is_unsigned_integer(call.type()) ? trace::minimum(x, 1) : formulas::sign(x, call.type());
}

Value imaginary_part(const TracedCall& call) {
  return is_complex(call.type()) ? primitive<Op::imag>(call) : trace::zero(call.type());
}

Value conjugate(const TracedCall& call) {
  return is_complex(call.type()) ? formulas::conjugate(call[0]) : call[0];
}

Value log_add_exp(const TracedCall& call) {
  const DType working = working_type(call.type());
  return formulas::log_of_exponential_sum(call[0].cast(working), call[1].cast(working));
}

template <Op Comparison, std::size_t Left = 0, std::size_t Right = 1>
Value compare(const TracedCall& call) {
  const int order = call.side_of_range(Left) - call.side_of_range(Right);
  if (order != 0) return formulas::holds_for_unequal(Comparison, order < 0);
  const Value left = call[Left];
  const Value result = trace::apply(Comparison, left, call[Right]);
  if (call.type() != DType::uint64) return result;
  // No type holds both uint64 and negative values, so those are told apart by their sign.
  for (const std::size_t side : {Left, Right}) {
    const TracedOperand& operand = call.operand(side);
    if (!operand.is_traced || !is_signed_integer(operand.value.type)) continue;
    return select(Value(operand.value) < 0, formulas::holds_for_unequal(Comparison, side == Left),
                  result);
  }
  return result;
}

Value is_nan(const TracedCall& call) {
  const Value x = call[0];
  return trace::apply(Op::not_equal, x, x);
}

Value is_infinite(const TracedCall& call) {
  return detail::is_inexact(call.type()) ? formulas::is_infinite(call[0], call.type()) : false;
}

Value is_finite(const TracedCall& call) {
  return detail::is_inexact(call.type()) ? formulas::is_finite(call[0], call.type()) : true;
}

Value sign_bit(const TracedCall& call) {
  if (is_floating(call.type())) return trace::apply(Op::copysign, 1, call[0]) < 0;
  return is_signed_integer(call.type()) ? call[0] < 0 : false;
}

/// The upper bound may be absent. A bound beyond the type's range on its own side limits nothing.
Value clip(const TracedCall& call) {
  Value value = call[0];
  if (call.side_of_range(1) != -1) value = trace::maximum(value, call[1]);
  if (call.arity() == 3 && call.side_of_range(2) != 1) value = trace::minimum(value, call[2]);
  return value;
}

using Table = std::unordered_map<std::string_view, Formula>;

Table make_table() {
  Table table = {
      {"add", primitive<Op::add>},
      {"subtract", primitive<Op::subtract>},
      {"multiply", primitive<Op::multiply>},
      {"divide", primitive<Op::divide>},
      {"floor_divide", primitive<Op::floor_divide>},
      {"remainder", primitive<Op::remainder>},
      {"sqrt", primitive<Op::sqrt>},
      {"copysign", primitive<Op::copysign>},
      {"maximum", primitive<Op::maximum>},
      {"minimum", primitive<Op::minimum>},
      {"pow", power},
      {"fma", multiply_add},
      {"negative", primitive<Op::negate>},
      {"positive", [](const TracedCall& call) { return call[0]; }},
      {"abs", from_kind<Op::abs, detail::Kind::signed_integer>},
      {"square", square},
      {"reciprocal", reciprocal},
      {"sign", sign},
      {"floor", from_kind<Op::floor>},
      {"ceil", from_kind<Op::ceil>},
      {"trunc", from_kind<Op::trunc>},
      {"round", from_kind<Op::round>},
      {"real", from_kind<Op::real, detail::Kind::complex>},
      {"imag", imaginary_part},
      {"conj", conjugate},
      {"logaddexp", log_add_exp},
      {"equal", compare<Op::equal>},
      {"not_equal", compare<Op::not_equal>},
      {"less", compare<Op::less>},
      {"less_equal", compare<Op::less_equal>},
      {"greater", compare<Op::less, 1, 0>},
      {"greater_equal", compare<Op::less_equal, 1, 0>},
      {"isnan", is_nan},
      {"isinf", is_infinite},
      {"isfinite", is_finite},
      {"signbit", sign_bit},
      {"where", primitive<Op::select>},
      {"clip", clip},
      {"logical_and", primitive<Op::bit_and>},
      {"logical_or", primitive<Op::bit_or>},
      {"logical_xor", primitive<Op::bit_xor>},
      {"bitwise_and", primitive<Op::bit_and>},
      {"bitwise_or", primitive<Op::bit_or>},
      {"bitwise_xor", primitive<Op::bit_xor>},
      {"logical_not", primitive<Op::bit_not>},
      {"bitwise_invert", primitive<Op::bit_not>},
      {"bitwise_left_shift", primitive<Op::saturating_shift_left>},
      {"bitwise_right_shift", primitive<Op::saturating_shift_right>},
  };
  // The library's functions have the arrays' names. One that is listed above stays as it is.
#define KILN_ROW(name, ...) table.emplace(#name, primitive<Op::name>);
  KILN_LIBRARY_OPS(KILN_ROW)
#undef KILN_ROW
  return table;
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::tracing {

Traced apply(const Signature& function, std::initializer_list<TracedOperand> operands) {
  const auto& table = gate::made_once([] { return new ops::Table(ops::make_table()); });
  const ops::TracedCall call(function, {operands.begin(), operands.size()});
  return table.at(function.name)(call).cast(call.result_type()).traced();
}

}  // namespace kiln::detail::tracing
