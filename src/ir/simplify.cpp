// Constant folding and algebraic identities, for integers and booleans only.
#include "ir/simplify.hpp"

namespace kiln::ir {
namespace {

Value fold(Builder& builder, Op op, DType type, std::int64_t a, std::int64_t b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  const auto wrapped = [&](std::uint64_t bits) {
    return builder.integer(type, static_cast<std::int64_t>(bits));
  };
  const bool less = is_signed_integer(type) ? a < b : x < y;
  switch (op) {
    case Op::add: return wrapped(x + y);
    case Op::subtract: return wrapped(x - y);
    case Op::multiply: return wrapped(x * y);
    case Op::quotient: return a >= 0 && b > 0 ? wrapped(x / y) : Value{};
    case Op::modulo: return a >= 0 && b > 0 ? wrapped(x % y) : Value{};
    case Op::minimum: return wrapped(less ? x : y);
    case Op::maximum: return wrapped(less ? y : x);
    case Op::bit_and: return wrapped(x & y);
    case Op::bit_or: return wrapped(x | y);
    case Op::bit_xor: return wrapped(x ^ y);
    case Op::equal: return builder.boolean(a == b);
    case Op::not_equal: return builder.boolean(a != b);
    case Op::less: return builder.boolean(less);
    case Op::less_equal: return builder.boolean(less || a == b);
    default: return {};
  }
}

/// `value op constant`.
Value identity(Builder& builder, Op op, Value value, std::int64_t constant) {
  const bool is_true = is_bool(value.type) && constant == 1;
  const auto only_if = [](bool condition, Value result) { return condition ? result : Value{}; };
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::bit_xor:
    case Op::shift_left:
    case Op::shift_right: return only_if(constant == 0, value);
    case Op::quotient: return only_if(constant == 1, value);
    case Op::modulo: return only_if(constant == 1, builder.integer(value.type, 0));
    case Op::multiply:
      return constant == 0 ? builder.integer(value.type, 0) : only_if(constant == 1, value);
    case Op::bit_and:
      return constant == 0 ? builder.integer(value.type, 0) : only_if(is_true, value);
    case Op::bit_or: return is_true ? builder.boolean(true) : only_if(constant == 0, value);
    default: return {};
  }
}

bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::bit_and || op == Op::bit_or ||
         op == Op::bit_xor;
}

}  // namespace

Value simplify(Builder& builder, Op op, Value a, Value b, Value c) {
  const std::optional<std::int64_t> left = builder.as_integer(a);
  if (op == Op::select) {
    if (left) return *left != 0 ? b : c;
    return b == c ? b : Value{};
  }
  if (op == Op::bit_not && left)
    return builder.integer(a.type, is_bool(a.type) ? 1 - *left : ~*left);
  if (!b || c) return {};

  const std::optional<std::int64_t> right = builder.as_integer(b);
  if (left && right) return fold(builder, op, a.type, *left, *right);
  if (right) return identity(builder, op, a, *right);
  if (left && commutes(op)) return identity(builder, op, b, *left);
  return {};
}

}  // namespace kiln::ir
