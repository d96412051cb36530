// The elementwise math functions.
#include <utility>

#include "kiln/operators.hpp"
#include "ops/call.hpp"
#include "ops/formulas.hpp"

namespace kiln::detail::untyped {

using ir::Op;
using ops::primitive;

Handle sqrt(const Operand& x) { return primitive(signatures::sqrt, Op::sqrt, x); }
Handle exp(const Operand& x) { return primitive(signatures::exp, Op::exp, x); }
Handle expm1(const Operand& x) { return primitive(signatures::expm1, Op::expm1, x); }
Handle log(const Operand& x) { return primitive(signatures::log, Op::log, x); }
Handle log1p(const Operand& x) { return primitive(signatures::log1p, Op::log1p, x); }
Handle log2(const Operand& x) { return primitive(signatures::log2, Op::log2, x); }
Handle log10(const Operand& x) { return primitive(signatures::log10, Op::log10, x); }
Handle sin(const Operand& x) { return primitive(signatures::sin, Op::sin, x); }
Handle cos(const Operand& x) { return primitive(signatures::cos, Op::cos, x); }
Handle tan(const Operand& x) { return primitive(signatures::tan, Op::tan, x); }
Handle asin(const Operand& x) { return primitive(signatures::asin, Op::asin, x); }
Handle acos(const Operand& x) { return primitive(signatures::acos, Op::acos, x); }
Handle atan(const Operand& x) { return primitive(signatures::atan, Op::atan, x); }
Handle sinh(const Operand& x) { return primitive(signatures::sinh, Op::sinh, x); }
Handle cosh(const Operand& x) { return primitive(signatures::cosh, Op::cosh, x); }
Handle tanh(const Operand& x) { return primitive(signatures::tanh, Op::tanh, x); }
Handle asinh(const Operand& x) { return primitive(signatures::asinh, Op::asinh, x); }
Handle acosh(const Operand& x) { return primitive(signatures::acosh, Op::acosh, x); }
Handle atanh(const Operand& x) { return primitive(signatures::atanh, Op::atanh, x); }
Handle erf(const Operand& x) { return primitive(signatures::erf, Op::erf, x); }

Handle atan2(const Operand& x, const Operand& y) {
  return primitive(signatures::atan2, Op::atan2, x, y);
}

Handle hypot(const Operand& x, const Operand& y) {
  return primitive(signatures::hypot, Op::hypot, x, y);
}

Handle copysign(const Operand& x, const Operand& y) {
  return primitive(signatures::copysign, Op::copysign, x, y);
}

Handle nextafter(const Operand& x, const Operand& y) {
  return primitive(signatures::nextafter, Op::nextafter, x, y);
}

Handle logaddexp(const Operand& x, const Operand& y) {
  const ops::Call call(signatures::logaddexp, x, y);
  auto [a, b] = call.arrays(x, y);
  const DType working = ops::working_type(call.type());
  AnyArray result = ops::formulas::log_of_exponential_sum(ops::converted(std::move(a), working),
                                                          ops::converted(std::move(b), working));
  return ops::converted(std::move(result).handle(), call.type());
}

}  // namespace kiln::detail::untyped
