// Applies NumPy's rules of promotion, broadcasting and assignment with plain loops.
#include "graph/eager_machine.hpp"

#include <algorithm>

namespace kiln::random_programs {
namespace {

Expectation exactly(DType type, const Integers& shape, const Numbers& elements) {
  Expectation expectation{type, shape};
  expectation.answers.reserve(elements.size());
  for (const Number element : elements) expectation.answers.push_back({element});
  return expectation;
}

Numbers values_of(const Expectation& expectation) {
  Numbers values;
  values.reserve(expectation.answers.size());
  for (const Answer& answer : expectation.answers) values.push_back(answer.value);
  return values;
}

Numbers elements_as(const EagerArray& array, DType type, const Integers& shape) {
  Numbers elements = shape == array.shape ? array.elements() : array.broadcast(shape).elements();
  if (type == array.type) return elements;
  for (Number& element : elements) element = converted(element, array.type, type);
  return elements;
}

Integers common_shape(const Integers& a, const Integers& b) {
  const std::optional<Integers> shape = broadcast_shapes(a, b);
  if (!shape) throw InvalidStep();
  // An empty array counts too: listing its positions runs over the axes before the empty one.
  Integers filled = *shape;
  std::ranges::replace(filled, 0, 1);
  if (size_of(filled) > EagerMachine::max_elements) throw InvalidStep();
  return *shape;
}

Number scalar_as(const Operand& operand, DType type) {
  const Number number = converted({.real = operand.scalar}, DType::float64, type);
  require(is_floating(type) || static_cast<double>(number.integer) == operand.scalar);
  return number;
}

Expectation source(const Step& step) {
  require(size_of(step.numbers) <= EagerMachine::max_elements);
  if (step.action == Action::upload) {
    return exactly(step.type, step.numbers, uploaded_elements(step));
  }
  Numbers elements(size_of(step.numbers));
  if (step.action == Action::full) {
    std::ranges::fill(elements, scalar_as(step.operands[0], step.type));
  } else {
    require(step.numbers.size() == 1 && itemsize(step.type) > 1);
    for (std::int64_t i = 0; i < std::ssize(elements); ++i) {
      elements[i] = converted({.integer = i}, DType::int64, step.type);
    }
  }
  return exactly(step.type, step.numbers, elements);
}

/// Whether some floating-point operands give the action more than one right answer.
bool can_be_open(Action action) {
  return action == Action::maximum || action == Action::minimum ||
         (action >= Action::sum && action <= Action::max);
}

}  // namespace

Expectation EagerMachine::run(const Step& step) {
  const bool is_uncertain = has_uncertain_operand(step);
  Expectation expectation;
  std::optional<EagerArray> result;
  if (is_view(step.action)) {
    result = view(step);
    require(result->ndim() <= max_rank);
    expectation = {result->type, result->shape};
  } else if (has_result(step.action)) {
    expectation = compute_result(step);
    const auto has_tolerance = [](const Answer& answer) { return answer.tolerance.has_value(); };
    expectation.is_open = can_be_open(step.action) && is_floating(expectation.type) &&
                          (is_uncertain || std::ranges::any_of(expectation.answers, has_tolerance));
    result = EagerArray::holding(expectation.type, expectation.shape, values_of(expectation),
                                 is_uncertain || expectation.is_open);
  } else if (is_write(step.action)) {
    write(step);
  } else if (step.action == Action::read) {
    const EagerArray& read = array(step.operands[0]);
    expectation = exactly(read.type, read.shape, read.elements());
  }

  for (const Operand& operand : step.operands) {
    const bool is_dropped = operand.is_moved || step.action == Action::drop;
    if (operand.variable && is_dropped) variables_.at(*operand.variable).reset();
  }
  if (result) variables_.at(step.result) = std::move(result);
  return expectation;
}

void EagerMachine::adopt(const Step& step, const Numbers& elements) const {
  array({step.result}).storage->elements = elements;
}

const EagerArray& EagerMachine::array(const Operand& operand) const {
  if (!operand.variable) throw InvalidStep();
  const std::optional<EagerArray>& held = variable(*operand.variable);
  if (!held) throw InvalidStep();
  return *held;
}

EagerArray EagerMachine::array_beside(const Operand& operand, const Operand& other) const {
  if (operand.variable) return array(operand);
  DType type = array(other).type;
  if (!operand.is_whole() && !is_floating(type)) type = DType::float64;
  if (is_bool(type)) type = DType::int64;
  return EagerArray::holding(type, {}, {scalar_as(operand, type)});
}

bool EagerMachine::has_uncertain_operand(const Step& step) const {
  bool is_uncertain = false;
  for (const Operand& operand : step.operands) {
    if (!operand.variable) continue;
    is_uncertain = array(operand).storage->is_uncertain || is_uncertain;
    require(!operand.is_moved ||
            std::ranges::count(step.operands, operand.variable, &Operand::variable) == 1);
  }
  return is_uncertain;
}

EagerArray EagerMachine::view(const Step& step) const {
  const EagerArray& base = array(step.operands[0]);
  switch (step.action) {
    case Action::subscript: return base.subscripted(step.subscripts);
    case Action::permute_dims: return base.permuted(step.numbers);
    case Action::reshape: return base.reshaped(step.numbers);
    case Action::broadcast_to:
      require(size_of(step.numbers) <= max_elements);
      return base.broadcast(step.numbers);
    default: return base;
  }
}

Expectation EagerMachine::compute_result(const Step& step) const {
  if (is_source(step.action)) return source(step);
  if (is_reduction(step.action)) return reduction(step);
  if (step.action == Action::where) return where(step);
  if (step.operands.size() == 1) return unary(step);
  return binary(step.action, step.operands[0], step.operands[1]);
}

Expectation EagerMachine::unary(const Step& step) const {
  const EagerArray& x = array(step.operands[0]);
  const DType type = step.action == Action::astype ? step.type : x.type;
  Expectation result = exactly(type, x.shape, elements_as(x, type, x.shape));
  if (step.action == Action::copy || step.action == Action::astype) return result;

  require(step.action == Action::sqrt ? is_floating(type) : !is_bool(type));
  for (Answer& answer : result.answers) answer = compute(step.action, type, answer.value, {});
  return result;
}

Expectation EagerMachine::binary(Action action, const Operand& left, const Operand& right) const {
  const EagerArray a = array_beside(left, right);
  const EagerArray b = array_beside(right, left);
  DType type = promoted(a.type, b.type);
  require(!is_bool(type) || action == Action::equal || action == Action::not_equal);
  require(action != Action::floor_divide || is_integer(type));
  if (action == Action::divide && !is_floating(type)) type = DType::float64;

  Expectation result{is_comparison(action) ? DType::bool_ : type, common_shape(a.shape, b.shape)};
  const Numbers x = elements_as(a, type, result.shape);
  const Numbers y = elements_as(b, type, result.shape);
  result.answers.resize(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) result.answers[i] = compute(action, type, x[i], y[i]);
  return result;
}

Expectation EagerMachine::where(const Step& step) const {
  const EagerArray& condition = array(step.operands[0]);
  require(is_bool(condition.type));
  const EagerArray a = array_beside(step.operands[1], step.operands[2]);
  const EagerArray b = array_beside(step.operands[2], step.operands[1]);
  const DType type = promoted(a.type, b.type);
  const Integers shape = common_shape(condition.shape, common_shape(a.shape, b.shape));

  const Numbers mask = elements_as(condition, DType::bool_, shape);
  const Numbers x = elements_as(a, type, shape);
  Numbers chosen = elements_as(b, type, shape);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (mask[i].integer != 0) chosen[i] = x[i];
  }
  return exactly(type, shape, chosen);
}

Expectation EagerMachine::reduction(const Step& step) const {
  const EagerArray& x = array(step.operands[0]);
  const Integers& axes = step.numbers;
  require(axes.empty() || axes.back() < x.ndim());
  require(step.action < Action::argmin || axes.size() == 1 || std::ssize(axes) == x.ndim());

  Expectation result{reduced_type(step.action, x.type)};
  Integers order;
  std::int64_t length = 1;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    const bool is_kept = std::ranges::count(axes, axis) == 0;
    if (is_kept) order.push_back(axis);
    if (is_kept || step.keepdims) result.shape.push_back(is_kept ? x.shape[axis] : 1);
    if (!is_kept) length *= x.shape[axis];
  }
  const bool has_identity =
      step.action <= Action::prod || step.action == Action::any || step.action == Action::all;
  require((length > 0 || has_identity) && size_of(result.shape) <= max_elements);

  order.insert(order.end(), axes.begin(), axes.end());
  const Numbers terms = x.permuted(order).elements();
  for (std::int64_t row = 0; row < size_of(result.shape); ++row) {
    result.answers.push_back(
        reduce(step.action, x.type, std::span(terms).subspan(row * length, length)));
  }
  return result;
}

void EagerMachine::write(const Step& step) {
  const EagerArray& destination = array(step.operands[0]);
  const Operand& given = step.operands[1];
  require(destination.is_writable && (step.action != Action::fill || !given.variable));

  Numbers elements;
  if (step.action == Action::add_assign) {
    const Expectation sum = binary(Action::add, step.operands[0], given);
    require(sum.type == destination.type && sum.shape == destination.shape);
    elements = values_of(sum);
  } else if (step.action == Action::assign) {
    require(array(given).type == destination.type);
    elements = array(given).broadcast(destination.shape).elements();
  } else {
    require(!is_bool(destination.type) || given.scalar == 0 || given.scalar == 1);
    elements.assign(destination.places.size(), scalar_as(given, destination.type));
  }
  destination.storage->is_uncertain = has_uncertain_operand(step);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    destination.storage->elements[destination.places[i]] = elements[i];
  }
}

}  // namespace kiln::random_programs
