// Spells the native operations in LLVM IR, without flags that could change a result.
#include <bit>
#include <stdexcept>

#include "codegen/llvm_instructions.hpp"
#include "core/format.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Op;

/// An opcode for floating-point, for signed and for unsigned operands.
struct Opcodes {
  std::string_view floating;
  std::string_view signed_integer;
  std::string_view unsigned_integer;

  std::string_view of(DType type) const {
    if (is_floating(type)) return floating;
    return is_signed_integer(type) ? signed_integer : unsigned_integer;
  }
};

Opcodes binary_opcodes(Op op) {
  switch (op) {
    case Op::add: return {"fadd", "add", "add"};
    case Op::subtract: return {"fsub", "sub", "sub"};
    case Op::multiply: return {"fmul", "mul", "mul"};
    case Op::divide: return {"fdiv", "", ""};
    case Op::quotient: return {"", "sdiv", "udiv"};
    case Op::modulo: return {"", "srem", "urem"};
    case Op::bit_and: return {"", "and", "and"};
    case Op::bit_or: return {"", "or", "or"};
    case Op::bit_xor: return {"", "xor", "xor"};
    case Op::shift_left: return {"", "shl", "shl"};
    case Op::shift_right: return {"", "ashr", "lshr"};
    case Op::equal: return {"fcmp oeq", "icmp eq", "icmp eq"};
    case Op::not_equal: return {"fcmp une", "icmp ne", "icmp ne"};
    case Op::less: return {"fcmp olt", "icmp slt", "icmp ult"};
    case Op::less_equal: return {"fcmp ole", "icmp sle", "icmp ule"};
    default: fail<std::logic_error>("emit: {} has no spelling in LLVM IR", info(op).name);
  }
}

Operand binary(Function& function, Op op, const Operand& a, const Operand& b) {
  const bool compares = info(op).result == ir::ResultRule::boolean;
  return function.compute(compares ? a.type.with(DType::bool_) : a.type, "{} {}, {}",
                          binary_opcodes(op).of(a.type.element), a, b.name);
}

Operand intrinsic(Function& function, std::string_view name, const Operands& operands) {
  const Type type = operands.front().type;
  return function.call(type, fmt::format("llvm.{}.{}", name, type.suffix()), operands);
}

/// Turns poison into some value. Poison in an inactive lane would spread to its mask.
Operand freeze(Function& function, const Operand& operand) {
  return function.compute(operand.type, "freeze {}", operand);
}

// The first select is x86's own minimum or maximum, which gives `b` if either operand is NaN. That
// leaves only `a` to test, and if `a` is a constant the test folds away. Without the fence, LLVM
// would merge the selects into a longer form.
Operand extremum(Function& function, Op op, const Operand& a, const Operand& b) {
  const bool is_minimum = op == Op::minimum;
  const DType type = a.type.element;
  if (!is_floating(type)) {
    const Opcodes names = is_minimum ? Opcodes{"", "smin", "umin"} : Opcodes{"", "smax", "umax"};
    return intrinsic(function, names.of(type), {a, b});
  }
  const Type mask = a.type.with(DType::bool_);
  const Operand wins =
      function.compute(mask, "fcmp {} {}, {}", is_minimum ? "olt" : "ogt", a, b.name);
  const Operand ordered = intrinsic(function, "arithmetic.fence", {function.select(wins, a, b)});
  return function.select(function.compute(mask, "fcmp uno {}, {}", a, a.name), a, ordered);
}

Operand absolute(Function& function, const Operand& a) {
  if (is_floating(a.type.element)) return intrinsic(function, "fabs", {a});
  if (!is_signed_integer(a.type.element)) return a;
  return intrinsic(function, "abs", {a, constant({DType::bool_}, 0)});
}

// LLVM's own vector division is no use here. It divides lane by lane, and LLVM 19 miscompiles it
// where the divisor is selected from a constant with a zero in a lane that is not chosen.
Operand divide_vectors(Function& function, Op op, const Operand& a, const Operand& b) {
  const DType type = a.type.element;
  if (itemsize(type) == 8) {
    Operand result{a.type, "poison"};
    for (int lane = 0; lane < a.type.lanes; ++lane) {
      const Operand dividend = function.extract(a, lane);
      const Operand scalar = binary(function, op, dividend, function.extract(b, lane));
      result = function.insert(result, scalar, lane);
    }
    return result;
  }
  // With more significant bits than the operands have, rounding cannot reach the next integer.
  const DType real = itemsize(type) == 4 ? DType::float64 : DType::float32;
  const Operand dividend = convert(function, a, real);
  const Operand ratio = binary(function, Op::divide, dividend, convert(function, b, real));
  const Operand quotient = convert(function, ratio, type);
  return op == Op::quotient
             ? quotient
             : binary(function, Op::subtract, a, binary(function, Op::multiply, quotient, b));
}

// Instruction selection knows this pattern.
Operand multiply_high(Function& function, const Operand& a, const Operand& b) {
  const int width = 8 * itemsize(a.type.element);
  const bool is_vector = a.type.lanes > 1;
  const std::string wide = is_vector ? fmt::format("<{} x i{}>", a.type.lanes, 2 * width)
                                     : fmt::format("i{}", 2 * width);
  const auto widened = [&](const Operand& x) {
    return function.assign("{} {} to {}", is_signed_integer(x.type.element) ? "sext" : "zext", x,
                           wide);
  };
  const std::string left = widened(a);
  const std::string product = function.assign("mul {} {}, {}", wide, left, widened(b));
  const std::string count =
      is_vector ? fmt::format("splat (i{} {})", 2 * width, width) : fmt::to_string(width);
  return function.compute(a.type, "trunc {} {} to {}", wide,
                          function.assign("lshr {} {}, {}", wide, product, count), a.type);
}

Operand real_constant(Type type, float number) {
  return constant(type, type.element == DType::float32
                            ? std::bit_cast<std::uint32_t>(number)
                            : std::bit_cast<std::uint64_t>(static_cast<double>(number)));
}

// One step of Newton's method. Its factor would be NaN for 0 and infinity, whose estimates are
// exact, and so it is kept above 1/2.
Operand reciprocal_root(Function& function, const Operand& x) {
  const auto number = [&](float value) { return real_constant(x.type, value); };
  const auto times = [&](const Operand& a, const Operand& b) {
    return binary(function, Op::multiply, a, b);
  };
  const std::optional<Operand> estimate = estimate_rsqrt(function, x);
  if (!estimate) return binary(function, Op::divide, number(1), intrinsic(function, "sqrt", {x}));
  const Operand root = times(x, *estimate);
  const Operand factor =
      intrinsic(function, "fmuladd", {root, times(*estimate, number(-0.5F)), number(1.5F)});
  const Operand is_sound = binary(function, Op::less, number(0.5F), factor);
  return times(*estimate, function.select(is_sound, factor, number(0.5F)));
}

}  // namespace

Operand combine(Function& function, Op op, const Operand& a, const Operand& b) {
  const bool is_extreme = op == Op::minimum || op == Op::maximum;
  return is_extreme ? extremum(function, op, a, b) : binary(function, op, a, b);
}

Operand convert(Function& function, const Operand& operand, DType to) {
  const DType from = operand.type.element;
  if (from == to) return operand;
  if (is_bool(to)) return binary(function, Op::not_equal, operand, constant(operand.type, 0));

  const Type type = operand.type.with(to);
  const auto by = [&](std::string_view opcode) {
    return function.compute(type, "{} {} to {}", opcode, operand, type);
  };
  // The fences keep LLVM from computing in float16, for which it might call a library.
  if (from == DType::float16) return intrinsic(function, "arithmetic.fence", {by("fpext")});
  if (to == DType::float16) {
    const Operand single = intrinsic(function, "arithmetic.fence", {operand});
    return function.compute(type, "fptrunc {} to {}", single, type);
  }
  const bool widens = is_bool(from) || itemsize(to) > itemsize(from);
  if (is_floating(to))
    return by(Opcodes{widens ? "fpext" : "fptrunc", "sitofp", "uitofp"}.of(from));
  if (is_floating(from)) return freeze(function, by(is_signed_integer(to) ? "fptosi" : "fptoui"));
  if (widens) return by(is_signed_integer(from) ? "sext" : "zext");
  return itemsize(to) < itemsize(from) ? by("trunc") : Operand{type, operand.name};
}

Operand print_arithmetic(Function& function, const ir::Instruction& instruction) {
  const Op op = instruction.op;
  const Operands operands = function[instruction.operands];
  const Operand& a = operands.front();
  const Operand& b = operands.back();
  const Type type = type_of(instruction.results.front());
  const bool last_is_constant = function.is_constant(instruction.operands.back());
  switch (op) {
    case Op::negate:
      if (is_floating(type.element)) return function.compute(type, "fneg {}", a);
      return binary(function, Op::subtract, constant(type, 0), a);
    case Op::quotient:
    case Op::modulo:
      if (type.lanes == 1 || last_is_constant) return binary(function, op, a, b);
      return divide_vectors(function, op, a, b);
    case Op::multiply_high: return multiply_high(function, a, b);
    case Op::population_count: return intrinsic(function, "ctpop", operands);
    case Op::leading_zeros: return intrinsic(function, "ctlz", {a, constant({DType::bool_}, 0)});
    case Op::abs: return absolute(function, a);
    case Op::minimum:
    case Op::maximum:
      return last_is_constant ? extremum(function, op, b, a) : extremum(function, op, a, b);
    case Op::bit_not: return binary(function, Op::bit_xor, a, constant(type, ~std::uint64_t{0}));
    case Op::shift_left:
    case Op::shift_right: {
      const Operand shifted = binary(function, op, a, b);
      return last_is_constant ? shifted : freeze(function, shifted);
    }
    case Op::select: return function.select(a, operands[1], b);
    case Op::cast: return convert(function, a, type.element);
    case Op::bitcast: return function.bitcast(a, type);
    case Op::round: return intrinsic(function, "roundeven", operands);
    case Op::rsqrt: return reciprocal_root(function, a);
    case Op::fma:
    case Op::sqrt:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::copysign: return intrinsic(function, info(op).name, operands);
    default: return binary(function, op, a, b);
  }
}

}  // namespace kiln::codegen::llvm
