// Elementwise arithmetic, rounding, and the parts of complex numbers.
#include <utility>

#include "kiln/operators.hpp"
#include "ops/call.hpp"
#include "ops/formulas.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

Handle squared(const Call& call, const Operand& x) {
  AnyArray base = call.array(x);
  AnyArray again = base;
  return call.apply(ir::Op::multiply, Operand(std::move(base)), Operand(std::move(again)));
}

Handle scalar_power(const Call& call, const Operand& x, const Scalar& exponent) {
  check_exponent(exponent, call.type());
  const double value = real_of(exponent);
  if (exponent.imag == 0) {
    if (value == 2) return squared(call, x);
    if (value == 0.5) return call.apply(ir::Op::sqrt, x);
    if (value == -1) return call.apply(ir::Op::divide, Operand(1), x);
    if (auto power = formulas::quick_power([&] { return call.array(x); }, value, call.type()))
      return std::move(*power).handle();
  }
  return call.apply(ir::Op::pow, x, Operand(exponent));
}

Handle rounded(const Signature& function, ir::Op op, const Operand& x) {
  const Call call(function, x);
  return detail::is_inexact(call.type()) ? call.apply(op, x) : call.copy(x);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

using ir::Op;
using ops::Call;
using ops::primitive;

Handle add(const Operand& x, const Operand& y) { return primitive(signatures::add, Op::add, x, y); }

Handle subtract(const Operand& x, const Operand& y) {
  return primitive(signatures::subtract, Op::subtract, x, y);
}

Handle multiply(const Operand& x, const Operand& y) {
  return primitive(signatures::multiply, Op::multiply, x, y);
}

Handle divide(const Operand& x, const Operand& y) {
  return primitive(signatures::divide, Op::divide, x, y);
}

Handle floor_divide(const Operand& x, const Operand& y) {
  return primitive(signatures::floor_divide, Op::floor_divide, x, y);
}

Handle remainder(const Operand& x, const Operand& y) {
  return primitive(signatures::remainder, Op::remainder, x, y);
}

Handle pow(const Operand& x, const Operand& y) {
  const Call call(signatures::pow, x, y);
  return y.array() != nullptr ? call.apply(Op::pow, x, y) : ops::scalar_power(call, x, y.scalar());
}

Handle fma(const Operand& x, const Operand& y, const Operand& z) {
  const Call call(signatures::fma, x, y, z);
  if (is_floating(call.type())) return call.apply(Op::fma, x, y, z);
  auto [a, b, c] = call.arrays(x, y, z);
  return (std::move(a) * std::move(b) + std::move(c)).handle();
}

Handle negative(const Operand& x) { return primitive(signatures::negative, Op::negate, x); }

Handle positive(const Operand& x) { return Call(signatures::positive, x).copy(x); }

Handle abs(const Operand& x) {
  const Call call(signatures::abs, x);
  return kind_of(call.type()) >= Kind::signed_integer ? call.apply(Op::abs, x) : call.copy(x);
}

Handle square(const Operand& x) { return ops::squared(Call(signatures::square, x), x); }

Handle reciprocal(const Operand& x) {
  return Call(signatures::reciprocal, x).apply(Op::divide, Operand(1), x);
}

Handle sign(const Operand& x) {
  const AnyArray value = Call(signatures::sign, x).array(x);
  if (is_unsigned_integer(value.dtype())) return kiln::minimum(value, 1).handle();
  return ops::formulas::sign(value, value.dtype()).handle();
}

Handle floor(const Operand& x) { return ops::rounded(signatures::floor, Op::floor, x); }
Handle ceil(const Operand& x) { return ops::rounded(signatures::ceil, Op::ceil, x); }
Handle trunc(const Operand& x) { return ops::rounded(signatures::trunc, Op::trunc, x); }
Handle round(const Operand& x) { return ops::rounded(signatures::round, Op::round, x); }

Handle real(const Operand& x) {
  const Call call(signatures::real, x);
  return is_complex(call.type()) ? call.apply(Op::real, x) : call.copy(x);
}

Handle imag(const Operand& x) {
  const Call call(signatures::imag, x);
  return is_complex(call.type()) ? call.apply(Op::imag, x) : call.constant(0, x);
}

Handle conj(const Operand& x) {
  const Call call(signatures::conj, x);
  if (!is_complex(call.type())) return call.copy(x);
  return ops::formulas::conjugate(call.array(x)).handle();
}

}  // namespace kiln::detail::untyped
