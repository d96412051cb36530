// Records operations on values and variables, and brings their operands to one type.
#include "trace/value.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "kiln/promotion.hpp"
#include "trace/tape.hpp"

namespace kiln::trace {
namespace {

using ir::Op;

Value append(Kind kind, DType type, std::initializer_list<Traced> operands = {},
             std::size_t immediate = 0) {
  return Value(Tape::current().append(kind, type, operands, immediate));
}

Value append(Op op, DType type, std::initializer_list<Traced> operands) {
  return Value(
      Tape::current().append(Kind::apply, type, operands, 0, static_cast<std::uint8_t>(op)));
}

/// Each real number among the bytes becomes one statement of this kind.
Value from_bytes(Kind kind, DType type, const std::byte* bytes) {
  if (is_record(type)) {
    Value whole = zero(type);
    for (const Leaf leaf : leaves_of(type))
      whole = whole.with_part(from_bytes(kind, leaf.type, bytes + leaf.offset), leaf.offset);
    return whole;
  }
  if (is_complex(type)) {
    const DType part = real_type(type);
    const Value real = from_bytes(kind, part, bytes);
    return apply(Op::make_complex, real, from_bytes(kind, part, bytes + itemsize(part)));
  }
  Tape& tape = Tape::current();
  std::vector<Constant>& list = kind == Kind::input ? tape.inputs : tape.constants;
  std::memcpy(list.emplace_back(type).words.data(), bytes, itemsize(type));
  return append(kind, type, {}, list.size() - 1);
}

template <class Number>
Constant floating_constant(DType type, Number number) {
  switch (type) {
    case DType::float16: return Constant::of(float16(number));
    case DType::bfloat16: return Constant::of(bfloat16(number));
    case DType::float32: return Constant::of(static_cast<float>(number));
    case DType::float64: return Constant::of(static_cast<double>(number));
    case DType::complex64: return Constant::of(std::complex(static_cast<float>(number)));
    default: return Constant::of(std::complex(static_cast<double>(number)));
  }
}

DType common_type(Value a, Value b) {
  if (a.type() == b.type()) return a.type();
  if (is_record(a.type()) || is_record(b.type())) {
    fail<TypeError>("{}: {} and {} have no common type", Tape::current().operation(), a.type(),
                    b.type());
  }
  if (a.is_literal() != b.is_literal()) {
    const DType literal = (a.is_literal() ? a : b).type();
    const DType other = (a.is_literal() ? b : a).type();
    const bool fits =
        detail::is_inexact(other) || is_bool(literal) || (is_integer(literal) && is_integer(other));
    return fits ? other : literal;
  }
  const DType type = result_type(a.type(), b.type());
  return is_integer(a.type()) && is_integer(b.type()) && !is_integer(type) ? DType::uint64 : type;
}

DType result_of(Op op, DType operands) {
  if (is_record(operands)) {
    fail<TypeError>("{}: takes numbers, not {}", ir::info(op).name, operands);
  }
  switch (ir::info(op).result) {
    case ir::ResultRule::boolean: return DType::bool_;
    case ir::ResultRule::real: return real_type(operands);
    case ir::ResultRule::complex: return detail::complex_type(operands);
    default: return operands;
  }
}

void check_part(DType whole, DType part, int offset) {
  if (offset >= 0 && offset + itemsize(part) <= itemsize(whole)) return;
  fail<TypeError>("{}: {} has {} bytes, and so no {} at byte {}", Tape::current().operation(),
                  whole, itemsize(whole), part, offset);
}

}  // namespace

Traced Value::traced() const {
  if (is_literal_) return cast(type()).traced_;
  if (traced_.tape == 0) {
    fail<ValueError>("{}: a traced value is used before it is given one",
                     Tape::current().operation());
  }
  return traced_;
}

Value Value::cast(DType to) const {
  if (!is_literal_ && to == type()) return *this;
  if (is_record(to) || is_record(type())) {
    fail<TypeError>("{}: {} does not convert to {}", Tape::current().operation(), type(), to);
  }
  if (!is_literal_) return append(Op::convert, to, {traced()});
  if (is_floating(type())) {
    if (detail::is_inexact(to)) return constant(floating_constant(to, real_));
    return constant(Constant::of(real_)).cast(to);
  }
  if (detail::is_inexact(to)) return constant(floating_constant(to, integer_));
  const std::int64_t number = is_bool(to) ? std::int64_t{integer_ != 0} : integer_;
  return constant(to, &number);
}

Value Value::part(DType part, int offset) const {
  check_part(type(), part, offset);
  return append(Kind::part, part, {traced()}, offset);
}

Value Value::with_part(Value part, int offset) const {
  check_part(type(), part.type(), offset);
  return append(Kind::with_part, type(), {traced(), part.traced()}, offset);
}

Value constant(const Constant& number) { return constant(number.type, number.words.data()); }

Value constant(DType type, const void* bytes) {
  return from_bytes(Kind::constant, type, static_cast<const std::byte*>(bytes));
}

Value input(const Constant& number) { return input(number.type, number.words.data()); }

Value input(DType type, const void* bytes) {
  return from_bytes(Kind::input, type, static_cast<const std::byte*>(bytes));
}

Value zero(DType type) { return append(Kind::zero, type); }

Value tuple(std::span<const Value> fields) {
  std::vector<DType> types(fields.size());
  std::ranges::transform(fields, types.begin(), &Value::type);
  Value whole = zero(tuple_type(types));
  const Record& record = record_of(whole.type());
  for (std::size_t i = 0; i < fields.size(); ++i)
    whole = whole.with_part(fields[i], record.fields[i].offset);
  return whole;
}

Value field_at(Value record, std::size_t position) {
  const Field& field = record_of(record.type()).fields.at(position);
  return record.part(field.type, field.offset);
}

Value holds_alternative(Value whole, std::size_t position) {
  return append(Kind::holds, DType::bool_, {whole.traced()}, position);
}

Value read_alternative(Value whole, std::size_t position) {
  const DType type = record_of(whole.type()).fields.at(position).type;
  return append(Kind::read_alternative, type, {whole.traced()}, position);
}

Value make_alternative(DType type, std::size_t position, Value payload) {
  const Value converted = payload.cast(record_of(type).fields.at(position).type);
  return append(Kind::make_alternative, type, {converted.traced()}, position);
}

Value apply(Op op, Value a) { return append(op, result_of(op, a.type()), {a.traced()}); }

Value apply(Op op, Value a, Value b) {
  const DType type = common_type(a, b);
  return append(op, result_of(op, type), {a.cast(type).traced(), b.cast(type).traced()});
}

Value apply(Op op, Value a, Value b, Value c) {
  if (op == Op::select) return select(a, b, c);
  const DType type = common_type(common_type(a, b) == a.type() ? a : b, c);
  return append(op, result_of(op, type),
                {a.cast(type).traced(), b.cast(type).traced(), c.cast(type).traced()});
}

Value select(Value condition, Value a, Value b) {
  const DType type = common_type(a, b);
  return append(
      Op::select, type,
      {condition.cast(DType::bool_).traced(), a.cast(type).traced(), b.cast(type).traced()});
}

Value call(const schedule::FunctionPtr& function, DType result,
           std::initializer_list<Value> arguments) {
  std::array<Traced, 3> operands{};
  if (arguments.size() > operands.size()) fail<std::logic_error>("call: too many arguments");
  std::ranges::transform(arguments, operands.begin(), &Value::traced);
  std::vector<schedule::FunctionPtr>& functions = Tape::current().functions;
  functions.push_back(function);
  return append(Kind::call, result, {operands[0], operands[1], operands[2]}, functions.size() - 1);
}

Value operator/(Value a, Value b) {
  return apply(is_integer(common_type(a, b)) ? Op::quotient : Op::divide, a, b);
}

Value operator<<(Value a, Value b) {
  return apply(Op::shift_left, a, a.is_literal() ? b : b.cast(a.type()));
}

Value operator>>(Value a, Value b) {
  return apply(Op::shift_right, a, a.is_literal() ? b : b.cast(a.type()));
}

Variable::Variable(Value initial)
    : variable_(append(Kind::declare, initial.type(), {initial.traced()}).traced()) {}

Value Variable::get() const { return append(Kind::read, type(), {variable_}); }

void Variable::set(Value value) const {
  append(Kind::assign, type(), {variable_, value.cast(type()).traced()});
}

}  // namespace kiln::trace
