// The public calls that record conversions, parts, variables, control flow and memory accesses.
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "kiln/control.hpp"
#include "ops/checks.hpp"
#include "ops/custom/operand.hpp"
#include "ops/scalar.hpp"
#include "trace/control.hpp"
#include "trace/math.hpp"
#include "trace/view.hpp"

namespace kiln {

trace::Value ops::traced_as(std::string_view operation, const TracedOperand& operand, DType type) {
  check_conversion(operation, type_of(operand), type);
  if (operand.is_traced) return trace::Value(operand.value).cast(type);
  if (is_record(type)) return trace::constant(type, operand.scalar.record);
  return trace::constant(to_constant(operation, operand.scalar, type));
}

void break_() { trace::break_(); }
void continue_() { trace::continue_(); }
void return_() { trace::return_(); }

}  // namespace kiln

namespace kiln::detail::tracing {
namespace {

using ops::traced_as;
using trace::Value;

Value as_condition(const TracedOperand& x) { return traced_as("condition", x, DType::bool_); }
Value as_index(const TracedOperand& x) { return traced_as("index", x, DType::int64); }

trace::Condition untyped(const Test& test) {
  return [&] { return Value(test()); };
}

ir::Atomic atomic_for(Combination combination) {
  switch (combination) {
    case Combination::minimum: return ir::Atomic::minimum;
    case Combination::maximum: return ir::Atomic::maximum;
    case Combination::bit_and: return ir::Atomic::bit_and;
    case Combination::bit_or: return ir::Atomic::bit_or;
    case Combination::bit_xor: return ir::Atomic::bit_xor;
    default: return ir::Atomic::add;
  }
}

}  // namespace

Traced convert(const char* operation, const TracedOperand& x, DType type) {
  return traced_as(operation, x, type).traced();
}

Traced zero(DType type) { return trace::zero(type).traced(); }

Traced make_complex(Traced real, Traced imag) {
  return trace::make_complex(Value(real), Value(imag)).traced();
}

Traced select(const TracedOperand& condition, Traced a, Traced b) {
  return trace::select(as_condition(condition), Value(a), Value(b)).traced();
}

Traced tuple(std::initializer_list<Traced> fields) {
  if (fields.size() == 1) return *fields.begin();
  return trace::tuple(std::vector<Value>(fields.begin(), fields.end())).traced();
}

Traced field_at(Traced tuple, std::size_t position) {
  if (!is_record(tuple.type) || record_of(tuple.type).form != Form::tuple) return tuple;
  return trace::field_at(Value(tuple), position).traced();
}

Traced part(Traced whole, DType type, int offset) {
  return Value(whole).part(type, offset).traced();
}

Traced with_part(Traced whole, Traced part, int offset) {
  return Value(whole).with_part(Value(part), offset).traced();
}

int item_offset(Integer position, std::size_t count, std::size_t item_size) {
  if (position < 0 || std::cmp_greater_equal(position.value, count)) {
    fail<IndexError>("field: index {} is out of range for {} items", position.value, count);
  }
  return static_cast<int>(position * item_size);
}

Traced item_at(Traced items, DType type, Traced index) {
  const Value position = as_index(index);
  Value chosen = trace::zero(type);
  for (int i = 0; i < itemsize(items.type) / itemsize(type); ++i)
    chosen = trace::select(position == i, Value(items).part(type, i * itemsize(type)), chosen);
  return chosen.traced();
}

Traced holds(Traced whole, std::size_t position) {
  return trace::holds_alternative(Value(whole), position).traced();
}

Traced get(Traced whole, std::size_t position) {
  return trace::read_alternative(Value(whole), position).traced();
}

Traced from_alternative(DType type, std::size_t position, Traced payload) {
  return trace::make_alternative(type, position, Value(payload)).traced();
}

VariablePart declare(Traced initial) {
  return {trace::Variable(Value(initial)).traced(), 0, initial.type};
}

Traced load(const VariablePart& target) {
  const Value whole = trace::Variable(target.variable);
  return (target.type == whole.type() ? whole : whole.part(target.type, target.offset)).traced();
}

void store(const VariablePart& target, const TracedOperand& x) {
  trace::Variable variable(target.variable);
  const Value value = traced_as("assign", x, target.type);
  variable =
      target.type == variable.type() ? value : variable.get().with_part(value, target.offset);
}

Traced if_(const TracedOperand& condition, const Block& body) {
  return trace::if_(as_condition(condition), body).end();
}

void else_(Traced branch, const Block& body) { trace::Branch(branch).else_(body); }

void while_(const Test& condition, const Block& body) { trace::while_(untyped(condition), body); }

void for_(const TracedOperand& begin, const TracedOperand& end, const TracedOperand& step,
          const std::function<void(Traced)>& body) {
  const Value first = as_index(begin);
  const Value last = as_index(end);
  const Value stride = as_index(step);
  const auto upwards = [&](Value index) { body(index.traced()); };
  if (step.is_traced) {
    const Value bound = trace::select(stride > 0, last, first);
    return trace::for_(first, bound, trace::maximum(stride, 1), upwards);
  }
  const ops::WideInteger known = ops::integer_of(step.scalar);
  if (known == 0) fail<ValueError>("for_: the step is 0");
  if (known > 0) return trace::for_(first, last, stride, upwards);
  // Complementing reverses the order of all int64s, and unlike negating cannot overflow.
  trace::for_(~first, ~last, 0 - stride, [&](Value index) { upwards(-1 - index); });
}

Traced and_(const TracedOperand& left, const Test& right) {
  return trace::and_(as_condition(left), untyped(right)).traced();
}

Traced or_(const TracedOperand& left, const Test& right) {
  return trace::or_(as_condition(left), untyped(right)).traced();
}

Traced table(const Handle& array) { return trace::table(ops::checked("In", array)).traced(); }

Traced local_array(DType type, const Shape& shape) {
  return trace::local_array(type, shape).traced();
}

Traced private_array(DType type, const Shape& shape) {
  return trace::item_array(type, shape).traced();
}

int rank(Traced view) { return trace::View(view).rank(); }
Traced size(Traced view) { return trace::View(view).size().traced(); }
Traced extent(Traced view, int axis) { return trace::View(view).extent(axis).traced(); }

Location locate_position(Traced view, const TracedOperand& position) {
  return trace::View(view).locate(as_index(position));
}

Location locate(Traced view, std::initializer_list<TracedOperand> indices) {
  std::vector<Value> values;
  values.reserve(indices.size());
  for (const TracedOperand& index : indices) values.push_back(as_index(index));
  return trace::View(view).locate(values);
}

Location part(const Location& whole, DType type, int offset) {
  return trace::part_of(whole, type, offset);
}

Traced load(const Location& target) { return trace::load(target).traced(); }

void store(const Location& target, const TracedOperand& x) {
  trace::store(target, traced_as("assign", x, target.type));
}

Traced atomic(Combination combination, const Location& target, const TracedOperand& x) {
  return trace::atomic(atomic_for(combination), target, traced_as("atomic", x, target.type))
      .traced();
}

Traced exchange(const Location& target, const TracedOperand& x) {
  return trace::atomic(ir::Atomic::exchange, target, traced_as("atomic", x, target.type)).traced();
}

Traced compare_exchange(const Location& target, const TracedOperand& expected,
                        const TracedOperand& desired) {
  const Value first = traced_as("atomic", expected, target.type);
  return trace::compare_exchange(target, first, traced_as("atomic", desired, target.type)).traced();
}

}  // namespace kiln::detail::tracing
