// Runs the lowering passes that a kernel needs.
#include "ir/legalise.hpp"

#include <algorithm>
#include <optional>

#include "ir/lowering.hpp"

namespace kiln::ir {
namespace {

bool uses_type(const Kernel& kernel, bool (*matches)(DType)) {
  return std::ranges::any_of(kernel.signature.scalars, matches) ||
         any_instruction(kernel.body, [&](const Instruction& instruction) {
           return std::ranges::any_of(instruction.results, matches, &Value::type);
         });
}

}  // namespace

Kernel legalise(const Kernel& kernel, Legality legality) {
  std::optional<Kernel> lowered;
  const auto current = [&]() -> const Kernel& { return lowered ? *lowered : kernel; };
  if (any_instruction(current().body,
                      [](const Instruction& each) { return is_relaxed(each.op); })) {
    lowered = lower_relaxed(current(), legality);
  }
  if (uses_type(current(), is_complex)) lowered = lower_complex(current());
  if (uses_type(current(), is_half)) lowered = lower_half(current(), legality);
  if (any_instruction(current().body, is_derived)) lowered = lower_derived(current(), legality);
  if (any_instruction(current().body, [&](const Instruction& instruction) {
        return is_expanded(instruction.op, legality);
      })) {
    lowered = lower_library(current(), legality);
  }
  return lowered ? std::move(*lowered) : Kernel(kernel);
}

}  // namespace kiln::ir
