// The elementwise logical and bitwise functions.
#include "kiln/elementwise.hpp"
#include "ops/call.hpp"

namespace kiln::detail::untyped {

using ir::Op;
using ops::primitive;

Handle logical_and(const Operand& x, const Operand& y) {
  return primitive(signatures::logical_and, Op::bit_and, x, y);
}

Handle logical_or(const Operand& x, const Operand& y) {
  return primitive(signatures::logical_or, Op::bit_or, x, y);
}

Handle logical_xor(const Operand& x, const Operand& y) {
  return primitive(signatures::logical_xor, Op::bit_xor, x, y);
}

Handle logical_not(const Operand& x) { return primitive(signatures::logical_not, Op::bit_not, x); }

Handle bitwise_and(const Operand& x, const Operand& y) {
  return primitive(signatures::bitwise_and, Op::bit_and, x, y);
}

Handle bitwise_or(const Operand& x, const Operand& y) {
  return primitive(signatures::bitwise_or, Op::bit_or, x, y);
}

Handle bitwise_xor(const Operand& x, const Operand& y) {
  return primitive(signatures::bitwise_xor, Op::bit_xor, x, y);
}

Handle bitwise_invert(const Operand& x) {
  return primitive(signatures::bitwise_invert, Op::bit_not, x);
}

Handle bitwise_left_shift(const Operand& x, const Operand& y) {
  return primitive(signatures::bitwise_left_shift, Op::saturating_shift_left, x, y);
}

Handle bitwise_right_shift(const Operand& x, const Operand& y) {
  return primitive(signatures::bitwise_right_shift, Op::saturating_shift_right, x, y);
}

}  // namespace kiln::detail::untyped
