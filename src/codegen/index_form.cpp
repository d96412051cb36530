// Follows sums and products exactly, and anything else only as far as what it depends on.
#include "codegen/index_form.hpp"

#include <algorithm>
#include <bit>

namespace kiln::codegen {
namespace {

using ir::Op;

// Data that merely has the index type is evaluated too, and may overflow.
std::int64_t wrapping_multiply_add(std::int64_t a, std::int64_t b, std::int64_t c) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b) +
                                   static_cast<std::uint64_t>(c));
}

int zeros_of(std::int64_t number) { return std::countr_zero(static_cast<std::uint64_t>(number)); }

void insert(std::vector<std::uint32_t>& axes, std::uint32_t axis) {
  if (std::ranges::find(axes, axis) == axes.end()) axes.push_back(axis);
}

IndexForm add_multiple(IndexForm sum, const IndexForm& addend, std::int64_t factor) {
  sum.is_literal = false;
  sum.constant = wrapping_multiply_add(addend.constant, factor, sum.constant);
  for (const auto& [axis, multiple] : addend.terms) {
    auto term = std::ranges::find(sum.terms, axis, [](const auto& pair) { return pair.first; });
    if (term == sum.terms.end()) term = sum.terms.insert(term, {axis, 0});
    term->second = wrapping_multiply_add(multiple, factor, term->second);
  }
  sum.rest_zeros = std::min(sum.rest_zeros, addend.rest_zeros + zeros_of(factor));
  for (const std::uint32_t axis : addend.rest_axes) insert(sum.rest_axes, axis);
  return sum;
}

IndexForm exactly(std::int64_t number) {
  return {.constant = number, .rest_zeros = IndexForm::no_rest};
}

bool is_number(const IndexForm& form) { return form.is_exact() && form.terms.empty(); }

}  // namespace

std::int64_t IndexForm::factor(std::uint32_t axis) const {
  const auto term = std::ranges::find(terms, axis, [](const auto& pair) { return pair.first; });
  return term == terms.end() ? 0 : term->second;
}

void IndexForm::depend_on(const IndexForm& other) {
  for (const auto& [axis, multiple] : other.terms) insert(rest_axes, axis);
  for (const std::uint32_t axis : other.rest_axes) insert(rest_axes, axis);
}

IndexForm form_of(const ir::Instruction& instruction, std::span<const IndexForm> forms,
                  std::span<const std::int64_t> scalars) {
  const Op op = instruction.op;
  const auto operand = [&](int i) -> const IndexForm& { return forms[instruction.operands[i].id]; };
  IndexForm form;
  if (instruction.results.size() == 1 && is_signed_integer(instruction.results.front().type)) {
    switch (op) {
      case Op::constant:
        form = exactly(signed_value(instruction));
        form.is_literal = true;
        return form;
      case Op::scalar:  // One that reads 0 may be data.
        return scalars[instruction.immediate] == 0 ? form : exactly(scalars[instruction.immediate]);
      case Op::add: return add_multiple(operand(0), operand(1), 1);
      case Op::subtract: return add_multiple(operand(0), operand(1), -1);
      case Op::multiply:
        if (is_number(operand(0))) return add_multiple(exactly(0), operand(1), operand(0).constant);
        if (is_number(operand(1))) return add_multiple(exactly(0), operand(0), operand(1).constant);
        break;
      case Op::minimum: form.constant = std::min(operand(0).constant, operand(1).constant); break;
      // A function's indices have 64 bits, and a GPU's may have 32, where the arrays fit those.
      case Op::cast:
      case Op::convert:
        if (is_signed_integer(instruction.operands[0].type) &&
            itemsize(instruction.results[0].type) >= 4) {
          return operand(0);
        }
        break;
      default: break;
    }
  }
  for (const ir::Value used : uses(instruction)) form.depend_on(forms[used.id]);
  return form;
}

}  // namespace kiln::codegen
