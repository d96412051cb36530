// Sorts operands into arrays and scalars, and converts those that are neither.
#include "operands.hpp"

#include <algorithm>
#include <cmath>

#include "asarray.hpp"
#include "binding.hpp"

namespace kiln::python {
namespace {

void convert(nb::handle object, Operand& operand, const AnyArray* model) {
  operand.owner =
      asarray(object, {.device = model != nullptr ? model->device() : DeviceArgument()});
  operand.array = array_in(operand.owner);
}

/// Beside a floating-point operand, a huge integer is a float in any case.
void settle_huge_integers(std::span<const nb::handle> objects, std::span<Operand> operands,
                          HugeIntegers huge) {
  for (const Operand& operand : operands) {
    const DType type = operand.array != nullptr ? operand.array->dtype() : operand.number.dtype();
    if (is_floating(type) || is_complex(type)) return;
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Number& number = operands[i].number;
    if (huge == HugeIntegers::refused) number.for_type(DType::int64);
    if (huge == HugeIntegers::compared && number.is_huge)
      number.value = AnyScalar(nb::borrow(objects[i]) < nb::int_(0) ? -HUGE_VAL : HUGE_VAL);
  }
}

}  // namespace

bool read_operands(std::span<const nb::handle> objects, std::span<Operand> operands,
                   HugeIntegers huge) {
  const AnyArray* model = nullptr;
  bool has_others = false;
  bool has_huge = false;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (const AnyArray* array = array_in(objects[i])) {
      operands[i].array = array;
      if (model == nullptr) model = array;
    } else if (const std::optional<Number> number = python_number(objects[i])) {
      operands[i].number = *number;
      has_huge = has_huge || number->is_huge;
    } else {
      has_others = true;
    }
  }
  if (has_others) {
    if (!std::ranges::all_of(objects, is_array_like)) return false;
    for (std::size_t i = 0; i < objects.size(); ++i) {
      if (operands[i].array == nullptr && !python_number(objects[i]))
        convert(objects[i], operands[i], model);
    }
  } else if (model == nullptr) {
    convert(objects[0], operands[0], nullptr);
  }
  if (has_huge) settle_huge_integers(objects, operands, huge);
  return true;
}

void refuse_operands(std::string_view operation, std::span<const nb::handle> objects) {
  throw TypeError(std::string(operation) + ": takes arrays and numbers, not " +
                  type_name_of(*std::ranges::find_if_not(objects, is_array_like)));
}

}  // namespace kiln::python
