// Gives C's operators the IR's meaning: integers wrap, and extremes propagate NaN.
#include "codegen/c_expression.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>

#include "core/format.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

std::string bitcast(const CDialect& dialect, DType type, std::string_view value) {
  return fmt::format(fmt::runtime(dialect.bitcast), fmt::arg("type", dialect.spell(type)),
                     fmt::arg("value", value));
}

/// The unsigned type in which to compute: C would promote a narrower one to a signed `int`.
DType wrapping_type(DType type) { return itemsize(type) == 8 ? DType::uint64 : DType::uint32; }

std::string integer_literal(const CDialect& dialect, DType type, std::uint64_t bits) {
  const std::int64_t value = ir::sign_extended(bits, type);
  // The most negative number is not the negation of any number of its type.
  const bool is_lowest = value == INT64_MIN >> (64 - 8 * itemsize(type));
  if (is_unsigned_integer(type) || is_lowest) {
    return type == DType::uint32 ? fmt::format("{}u", bits)
                                 : fmt::format("({}){}u", dialect.spell(type), bits);
  }
  if (type != DType::int32) return fmt::format("({}){}", dialect.spell(type), value);
  return value < 0 ? fmt::format("({})", value) : fmt::to_string(value);
}

std::string real_literal(const CDialect& dialect, DType type, std::uint64_t bits) {
  const bool is_single = type == DType::float32;
  const double value = is_single ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                 : std::bit_cast<double>(bits);
  if (!std::isnormal(value) && bits != 0) {
    return bitcast(dialect, type, integer_literal(dialect, wrapping_type(type), bits));
  }
  const std::string digits = fmt::format("{:a}{}", value, is_single ? "f" : "");
  return value < 0 ? fmt::format("({})", digits) : digits;
}

/// Empty unless C has a binary operator for the operation.
std::string_view symbol_of(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::subtract: return "-";
    case Op::multiply: return "*";
    case Op::divide:
    case Op::quotient: return "/";
    case Op::modulo: return "%";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::bit_xor: return "^";
    case Op::shift_left: return "<<";
    case Op::shift_right: return ">>";
    case Op::equal: return "==";
    case Op::not_equal: return "!=";
    case Op::less: return "<";
    case Op::less_equal: return "<=";
    default: return {};
  }
}

bool can_overflow(Op op) {
  return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::shift_left;
}

std::string binary(const CDialect& dialect, Op op, DType type, std::string_view a,
                   std::string_view b) {
  if (!is_integer(type) || !can_overflow(op) || type == wrapping_type(type)) {
    return fmt::format("{} {} {}", a, symbol_of(op), b);
  }
  return fmt::format("({0})(({1}){2} {3} ({1}){4})", dialect.spell(type),
                     dialect.spell(wrapping_type(type)), a, symbol_of(op), b);
}

std::string extreme(std::string_view comparison, DType type, std::string_view a,
                    std::string_view b) {
  if (!is_floating(type)) return fmt::format("{0} {1} {2} ? {0} : {2}", a, comparison, b);
  return fmt::format("{0} {1} {2} || {0} != {0} ? {0} : {2}", a, comparison, b);
}

std::string absolute(const CDialect& dialect, DType type, const std::string& a) {
  if (is_floating(type)) return fmt::format("fabs({})", a);
  if (!is_signed_integer(type)) return a;
  return fmt::format("{0} < 0 ? {1} : {0}", a, binary(dialect, Op::subtract, type, "0", a));
}

std::string_view function_name(const CDialect& dialect, Op op, DType type) {
  switch (op) {
    case Op::multiply_high:
      return (is_signed_integer(type) ? dialect.signed_multiply_high
                                      : dialect.unsigned_multiply_high)
          .name(type);
    case Op::population_count: return dialect.population_count.name(type);
    case Op::leading_zeros: return dialect.leading_zeros.name(type);
    case Op::round: return "rint";
    default: return info(op).name;
  }
}

}  // namespace

std::string c_literal(const CDialect& dialect, DType type, std::uint64_t bits) {
  if (is_bool(type)) return bits != 0 ? "true" : "false";
  return is_integer(type) ? integer_literal(dialect, type, bits)
                          : real_literal(dialect, type, bits);
}

std::string c_expression(const CDialect& dialect, Op op, DType type, DType result,
                         std::span<const std::string> operands) {
  const ir::OpInfo& about = info(op);
  if (about.op_class != ir::OpClass::native && about.op_class != ir::OpClass::library) {
    fail<std::logic_error>("print_c: {} is not a legal operation for a GPU", about.name);
  }
  const std::string& a = operands.front();
  const std::string& b = operands.back();
  if (!symbol_of(op).empty()) return binary(dialect, op, type, a, b);
  switch (op) {
    case Op::negate:
      return is_integer(type) ? binary(dialect, Op::subtract, type, "0", a) : "-" + a;
    case Op::abs: return absolute(dialect, type, a);
    case Op::minimum: return extreme("<", type, a, b);
    case Op::maximum: return extreme(">", type, a, b);
    case Op::bit_not: return (is_bool(type) ? "!" : "~") + a;
    case Op::select: return fmt::format("{} ? {} : {}", a, operands[1], b);
    case Op::cast:
      return is_bool(result) ? a + " != 0" : fmt::format("({}){}", dialect.spell(result), a);
    case Op::bitcast: return bitcast(dialect, result, a);
    default:
      return fmt::format("{}({})", function_name(dialect, op, type), fmt::join(operands, ", "));
  }
}

}  // namespace kiln::codegen
