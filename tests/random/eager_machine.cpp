// Keeps the variables, and applies NumPy's rules of broadcasting and assignment with plain loops.
#include "random/eager_machine.hpp"

#include <algorithm>

#include "kiln/elementwise.hpp"
#include "random/eager_arithmetic.hpp"
#include "random/eager_functions.hpp"

namespace kiln::random_programs {
namespace {

using enum Action;

detail::Typing typing_of(Action action, const std::vector<detail::OperandType>& types) {
  detail::Rule rule;
  switch (action) {
#define KILN_ROW(name, count) \
  case name: rule = detail::signatures::name.rule; break;
    KILN_ELEMENTWISE(KILN_ROW)
#undef KILN_ROW
    default: break;
  }
  // Naming an operand twice changes no type.
  const detail::Typing typing =
      detail::resolve(rule, {types.front(), types[types.size() / 2], types.back()});
  require(typing.accepted);
  return typing;
}

Number scalar_as(const Operand& operand, DType type) {
  const Number number = converted({.real = operand.scalar}, DType::float64, type);
  require(!is_integer(type) || static_cast<double>(number.integer) == operand.scalar);
  return number;
}

/// Three scalar exponents stand for other functions.
Action meaning_of(const Step& step, DType type) {
  if (step.action != pow || step.operands[1].variable) return step.action;
  const double exponent = step.operands[1].scalar;
  require(exponent >= 0 || !is_integer(type));
  if (exponent == 0.5) return sqrt;
  if (exponent == -1) return reciprocal;
  return exponent == 2 ? square : pow;
}

/// Whether floating-point operands can give it several right answers, which only the program's own
/// run can choose among.
bool can_be_open(Action action) {
  return reductions.has(action) || products.has(action) || Actions{linspace, uniform}.has(action) ||
         Actions{softmax, cumulative_min}.has(action);
}

}  // namespace

Expectation EagerMachine::run(const Step& step) {
  const bool is_uncertain = has_uncertain_operand(step);
  was_open_ = false;
  oracles_choice_.reset();
  Expectation expectation;
  std::optional<EagerArray> result;
  if (views.has(step.action)) {
    result = eager_view(step, array(step.operands[0]));
    expectation = {result->type, result->shape};
  } else if (has_result(step.action)) {
    expectation = compute_result(step);
    const bool varies = is_uncertain || expectation.has_tolerance();
    result = EagerArray::holding(expectation.type, expectation.shape,
                                 oracles_choice_ ? *oracles_choice_ : expectation.values(), varies);
    was_open_ = varies && can_be_open(step.action) && !is_exact(expectation.type);
    if (step.action == remainder && !step.operands[1].variable)
      result->storage->bound = static_cast<std::int64_t>(step.operands[1].scalar);
  } else if (writes.has(step.action)) {
    write(step);
  } else if (step.action == read) {
    expectation = Expectation::of(array(step.operands[0]));
  }

  for (const Operand& operand : step.operands) {
    const bool is_dropped = operand.is_moved || step.action == drop;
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

Expectation EagerMachine::compute_result(const Step& step) {
  if (sources.has(step.action)) return eager_source(step);
  if (elementwise_functions.has(step.action)) return elementwise(step);
  if (reductions.has(step.action)) return eager_reduction(step, array(step.operands[0]));
  if (row_functions.has(step.action)) return eager_row_function(step, array(step.operands[0]));
  Arrays operands;
  operands.reserve(step.operands.size());
  for (const Operand& operand : step.operands) operands.push_back(array(operand));
  if (rearrangements.has(step.action)) return eager_rearrangement(step, operands);
  if (searches.has(step.action)) return eager_search(step, operands);
  if (products.has(step.action)) return eager_product(step, operands[0], operands[1]);
  return eager_conversion(step, operands);
}

Expectation EagerMachine::elementwise(const Step& step) {
  const std::vector<Operand>& operands = step.operands;
  require(operands[0].variable || (step.action != clip && operands.back().variable));
  std::vector<detail::OperandType> types;
  Integers shape;
  for (const Operand& operand : operands) {
    const DType weak = operand.is_whole() ? DType::int64 : DType::float64;
    types.push_back({operand.variable ? array(operand).type : weak, !operand.variable});
    if (operand.variable) shape = common_shape(shape, array(operand).shape);
  }
  const detail::Typing typing = typing_of(step.action, types);
  const DType type = typing.computation;
  const Action action = meaning_of(step, type);
  // Integers are compared as they are.
  const bool converts = !comparisons.has(action) || !is_exact(type);

  const std::int64_t count = size_of(shape);
  std::array<Numbers, 3> values;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (converts) types[i].type = action == where && i == 0 ? DType::bool_ : type;
    values[i] = operands[i].variable ? array(operands[i]).elements_as(types[i].type, shape)
                                     : Numbers(count, scalar_as(operands[i], types[i].type));
  }
  if ((action == signbit || action == copysign) && !is_exact(type)) {  // A NaN's sign is left open.
    require(!has_uncertain_operand(step) &&
            std::ranges::none_of(values[operands.size() - 1], is_nan));
  }

  Expectation result{typing.result, shape, Answers(count)};
  const DType computed = action == clip ? type : typing.result;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto at = [&](std::size_t which) {
      return values[which].empty() ? Number{} : values[which][i];
    };
    Answer& answer = result.answers[i];
    if (converts) {
      answer = compute(action, type, at(0), at(1), at(2));
    } else {
      answer.value =
          truth(compare(action, widened(at(0), types[0].type), widened(at(1), types[1].type)));
    }
    answer.value = converted(answer.value, computed, typing.result);
  }
  if (oracle_ && result.has_tolerance()) {
    oracles_choice_ = oracle_(step, type, values);
    for (Number& number : *oracles_choice_) number = converted(number, computed, typing.result);
  }
  return result;
}

void EagerMachine::write(const Step& step) {
  const EagerArray& target = array(step.operands[0]);
  const DType type = target.type;
  require(target.is_writable);
  EagerArray reached = target;
  Numbers elements;
  if (step.action == fill) {
    elements.assign(target.places.size(), converted({step.n}, DType::int64, type));
  } else if (step.action == add_assign || step.action == multiply_assign ||
             step.action == increment) {
    const Operand other = step.action == increment ? Operand{.scalar = static_cast<double>(step.n)}
                                                   : step.operands[1];
    const Expectation result =
        elementwise({step.action == multiply_assign ? multiply : add, {step.operands[0], other}});
    require(detail::can_update(result.type, type) && result.shape == target.shape);
    elements = result.values();
    for (Number& element : elements) element = converted(element, result.type, type);
  } else if (step.action == copy_range) {
    const EagerArray& source = array(step.operands[1]);
    require(source.type == type && step.list[0] + step.n <= size_of(target.shape) &&
            step.list[1] + step.n <= size_of(source.shape));
    reached.places.erase(reached.places.begin(), reached.places.begin() + step.list[0]);
    elements = source.elements();
    elements.erase(elements.begin(), elements.begin() + step.list[1]);
    elements.resize(step.n);
  } else {
    if (step.action != assign) reached = eager_selection(step, target, array(step.operands[1]));
    // The order of a scatter's additions is left open.
    require(step.action != scatter_add ||
            (is_integer(type) && array(step.operands[2]).type == type));
    elements = array(step.operands.back()).elements_as(type, reached.shape);
  }
  EagerArray::Storage& storage = *target.storage;
  storage.is_uncertain = has_uncertain_operand(step);
  storage.bound = 0;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Number& element = storage.elements[reached.places[i]];
    element =
        step.action == scatter_add ? compute(add, type, element, elements[i]).value : elements[i];
  }
}

}  // namespace kiln::random_programs
