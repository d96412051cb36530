// Builds each plain statement on the leaves of its operands.
#include "trace/statements.hpp"

#include <algorithm>
#include <utility>

#include "ir/element.hpp"
#include "ir/record_parts.hpp"
#include "ir/term.hpp"

namespace kiln::trace {

using ir::Op;
using ir::Term;
using ir::Values;

StatementLowering::StatementLowering(const Tape& tape, const std::vector<bool>& is_open)
    : tape_(tape),
      is_open_(is_open),
      builder_({.buffers = tape.buffers}),
      leaves_(tape.statements().size()) {}

Lowered StatementLowering::finish(Values yields) && {
  return {builder_.finish(std::move(yields)), std::move(bindings_)};
}

ir::Value StatementLowering::bind(DType type, Binding binding) {
  bindings_.push_back(binding);
  return tape_.grid.target != nullptr ? builder_.add_scalar(type) : builder_.add_parameter(type);
}

Values& StatementLowering::leaves(std::uint32_t position) {
  const Statement& statement = tape_.statements()[position];
  Values& known = leaves_[position];
  // A complex zero is an instruction, which must be built where it is used.
  if (statement.kind == Kind::zero) known = ir::zero_element(builder_, statement.type);
  if (!known.empty()) return known;
  const std::uint32_t listed = statement.immediate;
  if (statement.kind == Kind::input) {
    known = {bind(statement.type, {true, listed})};
  } else if (statement.kind == Kind::constant) {
    known = {!is_open_.empty() && is_open_[listed]
                 ? bind(statement.type, {false, listed})
                 : builder_.constant_bits(statement.type, tape_.constants[listed].words[0])};
  }
  return known;
}

void StatementLowering::lower(std::uint32_t position) {
  const Statement& statement = tape_.statements()[position];
  switch (statement.kind) {
    case Kind::input:
    case Kind::constant:
    case Kind::zero: return;
    case Kind::assign: leaves_[statement.operands[0]] = leaves(statement.operands[1]); return;
    case Kind::load:
      // Naming an element loads it, even to store there. Such a load must report no fault.
      if (!tape_.is_used(position)) return;
      [[fallthrough]];
    default: leaves_[position] = compute(statement);
  }
}

Values StatementLowering::compute(const Statement& statement) {
  const DType type = statement.type;
  const std::uint32_t a = statement.operands[0];
  const std::uint32_t b = statement.operands[1];
  const auto number = static_cast<int>(statement.immediate);
  switch (statement.kind) {
    case Kind::parameter: return ir::element_parameters(builder_, type);
    case Kind::apply: return apply(statement);
    case Kind::part: return ir::read_part(builder_, type_of(a), leaves(a), type, number);
    case Kind::with_part: {
      Values whole = leaves(a);
      return ir::with_part(builder_, type, std::move(whole), type_of(b), number, leaves(b));
    }
    case Kind::holds: return {ir::holds_alternative(builder_, type_of(a), leaves(a), number)};
    case Kind::read_alternative:
      return ir::read_alternative(builder_, type_of(a), leaves(a), number);
    case Kind::make_alternative: return ir::make_alternative(builder_, type, number, leaves(a));
    case Kind::call: return call(statement);
    case Kind::declare: return a != 0 ? leaves(a) : ir::zero_element(builder_, type);
    case Kind::read: return leaves(a);
    case Kind::load:
    case Kind::store:
    case Kind::atomic: return access(statement);
    case Kind::group_id: return {id(builder_.group_id())};
    case Kind::item_id: return {id(builder_.item_id())};
    case Kind::barrier: builder_.barrier(); return {};
    default: return across_group(statement);
  }
}

Values StatementLowering::apply(const Statement& statement) {
  const auto op = static_cast<Op>(statement.code);
  const ir::Value a = number(statement.operands[0]);
  if (op == Op::select) {
    Values chosen = leaves(statement.operands[1]);
    return builder_.select(a, std::move(chosen), leaves(statement.operands[2]));
  }
  if (op == Op::convert) return {builder_.apply(op, statement.type, a)};
  const ir::Value b = number(statement.operands[1]);
  if (!divides_id(op, a, b)) return {builder_.apply(op, a, b, number(statement.operands[2]))};
  const bool is_rest = op == Op::modulo || op == Op::remainder;
  return {id(builder_.apply(is_rest ? Op::modulo : Op::quotient, a, b))};
}

ir::Value StatementLowering::id(ir::Value value) {
  if (std::ranges::count(ids_, value) == 0) ids_.push_back(value);
  return value;
}

/// No id is negative, so rounding down is truncating: the form in which a CPU sees a group's rows.
bool StatementLowering::divides_id(Op op, ir::Value a, ir::Value b) const {
  const bool divides =
      op == Op::floor_divide || op == Op::remainder || op == Op::quotient || op == Op::modulo;
  return divides && builder_.as_integer(b).value_or(0) > 0 && std::ranges::count(ids_, a) > 0;
}

Values StatementLowering::call(const Statement& statement) {
  Values arguments;
  for (const std::uint32_t operand : statement.operands) {
    if (operand != 0) arguments = joined(std::move(arguments), leaves(operand));
  }
  return schedule::expand(*tape_.functions[statement.immediate], builder_, arguments);
}

Values StatementLowering::across_group(const Statement& statement) {
  const auto op = static_cast<Op>(statement.code);
  Values values = leaves(statement.operands[0]);
  if (statement.kind == Kind::group_reduce) return {builder_.group_reduce(op, values[0])};
  if (statement.kind == Kind::group_scan) return {builder_.group_scan(op, values[0])};
  const ir::Value item = number(statement.operands[1]);
  for (ir::Value& value : values) {
    const Term whole(builder_, value);
    const auto from_item = [&](Term part) { return builder_.group_broadcast(part, item); };
    if (!is_complex(value.type)) {
      value = from_item(whole);
      continue;
    }
    const ir::Value real = from_item(whole.apply(Op::real));
    value = builder_.apply(Op::make_complex, real, from_item(whole.apply(Op::imag)));
  }
  return values;
}

/// Keeps the first fault, and returns where memory may be touched.
ir::Value StatementLowering::guard(const Statement& statement) {
  const std::uint32_t wanted = statement.operands[1];
  const Term predicate(builder_, wanted != 0 ? number(wanted) : builder_.boolean(true));
  if (statement.operands[2] == 0) return predicate;
  const Term code(builder_, number(statement.operands[2]));
  const Term earlier(builder_, number(Tape::fault));
  leaves_[Tape::fault] = {select(equal(earlier, 0) & predicate, code, earlier)};
  return equal(code, 0) & predicate;
}

Values StatementLowering::access(const Statement& statement) {
  const ir::Value offset = number(statement.operands[0]);
  const ir::Value predicate = guard(statement);
  if (statement.kind == Kind::load) {
    return ir::load_element(builder_, statement.immediate, statement.type, offset,
                            statement.code == 0, predicate);
  }
  if (statement.kind == Kind::store) {
    store(statement, offset, predicate);
    return {};
  }
  const ir::Access memory{.buffer = statement.immediate};
  const auto kind = static_cast<ir::Atomic>(statement.code);
  const ir::Value first = number(statement.operands[3]);
  if (kind != ir::Atomic::compare_exchange)
    return {builder_.atomic(kind, memory, offset, first, predicate)};
  return {
      builder_.compare_exchange(memory, offset, first, number(statement.operands[4]), predicate)};
}

void StatementLowering::store(const Statement& statement, ir::Value offset, ir::Value predicate) {
  const std::uint32_t buffer = statement.immediate;
  const bool is_aligned = statement.code == 0;
  const Values values = leaves(statement.operands[3]);
  if (is_aligned && !is_record(statement.type))
    return builder_.store(buffer, offset, values.front(), predicate);
  builder_.if_(predicate, [&] {
    ir::store_element(builder_, buffer, statement.type, offset, is_aligned, values);
    return Values{};
  });
}

}  // namespace kiln::trace
