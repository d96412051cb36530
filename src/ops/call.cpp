// One call of an array function: its checks, its types, and the hand-over of its operands.
#include "ops/call.hpp"

#include "core/format.hpp"
#include "graph/limits.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

std::string_view describe(detail::Domain domain) {
  switch (domain) {
    case detail::Domain::numeric: return "numbers";
    case detail::Domain::real: return "real numbers or bool";
    case detail::Domain::real_numeric: return "real numbers";
    case detail::Domain::integral: return "integers or bool";
    default: return "any type";
  }
}

}  // namespace

detail::OperandType Call::inspect(const Operand& operand) {
  if (operand.array() == nullptr) return {operand.scalar().type, true};
  const Handle& array = peek(name(), operand);
  graph::make_overdue_cut(array);
  const Shape& shape = graph::shape_of(array);
  const DType type = graph::type_of(array);
  runtime::Device& device = graph::device_of(array);
  if (device_ == nullptr) {
    device_ = &device;
    shape_ = shape;
    first_type_ = type;
  } else if (&device != device_ || shape != shape_) {
    check_same_device(name(), *device_, device);
    shape_ = broadcast_shapes(name(), shape_, shape);
    broadcasts_ = true;
  }
  return {type, false};
}

void Call::check_result() const {
  check_number(name(), typing_.common);
  if (!typing_.accepted) {
    fail<TypeError>("{}: takes {}, not {}; convert with astype", name(),
                    describe(function_.rule.domain), typing_.common);
  }
  check_shape(name(), shape_, type());
  check_support(name(), type(), *device_);
}

void Call::take_into(std::span<graph::Operand> taken,
                     std::span<const Operand* const> operands) const {
  take_in_order(operands, [&](std::size_t index) {
    const Operand& operand = *operands[index];
    const DType wanted = index == 0 && function_.rule.has_condition ? DType::bool_ : type();
    if (operand.array() == nullptr) {
      taken[index].constant = to_constant(name(), operand.scalar(), wanted);
    } else {
      taken[index].array = converted(take(name(), operand), wanted);
    }
  });
}

AnyArray Call::to_array(graph::Operand& operand) const {
  return AnyArray(operand.array ? std::move(operand.array)
                                : filled(operand.constant, {}, *device_));
}

Handle Call::constant(const detail::Scalar& value, const Operand& array) const {
  const graph::Place place = graph::place_of(take(name(), array));
  return filled(to_constant(name(), value, result_type()), shape_, place);
}

}  // namespace kiln::ops
