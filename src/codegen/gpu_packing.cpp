// Follows each index expression's step and divisibility, without trusting what is not linear.
#include "codegen/gpu_packing.hpp"

#include <algorithm>
#include <bit>

namespace kiln::codegen {
namespace {

using ir::Op;
using Number = std::optional<std::int64_t>;

/// More than any access needs.
constexpr int max_zeros = 16;

int zeros_of(std::int64_t number) {
  return std::min(std::countr_zero(static_cast<std::uint64_t>(number)), max_zeros);
}

/// Nothing if an operand is unknown, or on overflow.
Number compute(Op op, Number a, Number b) {
  if (!a || !b) return std::nullopt;
  std::int64_t result = 0;
  if (op == Op::add && __builtin_add_overflow(*a, *b, &result)) return std::nullopt;
  if (op == Op::subtract && __builtin_sub_overflow(*a, *b, &result)) return std::nullopt;
  if (op == Op::multiply && __builtin_mul_overflow(*a, *b, &result)) return std::nullopt;
  return result;
}

}  // namespace

AxisFacts::AxisFacts(const Problem& problem, const LoopNest::Loop& loop, std::size_t axis)
    : problem_(&problem),
      extent_(loop.instruction->operands[axis]),
      has_literal_extent_(loop.axes[axis].is_constant),
      facts_(problem.kernel.value_count) {
  facts_[loop.axes[axis].index.id] = {.step = 1, .zeros = max_zeros};
  walk(problem.kernel.body, [&](const ir::Instruction& instruction) {
    for (const ir::Value result : instruction.results) facts_[result.id] = derive(instruction);
  });
}

AxisFacts::Fact AxisFacts::derive(const ir::Instruction& instruction) const {
  const auto is_still = [&](ir::Value operand) { return facts_[operand.id].step == 0; };
  Fact fact;
  if (!std::ranges::all_of(uses(instruction), is_still)) fact.step.reset();
  const DType type = instruction.results.front().type;
  if (type != problem_->kernel.signature.index_type) return fact;

  const Op op = instruction.op;
  if (op == Op::constant || op == Op::scalar) {
    const std::int64_t value =
        op == Op::scalar ? problem_->scalars[instruction.immediate] : signed_value(instruction);
    if (op == Op::scalar && value == 0) return fact;  // It may be data.
    return {.value = value, .zeros = zeros_of(value)};
  }
  if (op != Op::add && op != Op::subtract && op != Op::multiply) return fact;

  const Fact& a = facts_[instruction.operands[0].id];
  const Fact& b = facts_[instruction.operands[1].id];
  fact.value = compute(op, a.value, b.value);
  if (op != Op::multiply) {
    fact.step = compute(op, a.step, b.step);
    fact.zeros = std::min(a.zeros, b.zeros);
    return fact;
  }
  if (!fact.step) fact.step = a.value ? compute(op, a.value, b.step) : compute(op, a.step, b.value);
  fact.zeros = std::min(a.zeros + b.zeros, max_zeros);
  return fact;
}

bool AxisFacts::moves(const LoopNest::Access& access) const {
  const ir::Values& operands = access.instruction->operands;
  return facts_[operands[0].id].step != 0 || facts_[operands[1].id].step != 0;
}

bool AxisFacts::is_dense_and_aligned(const LoopNest::Access& access, int width) const {
  const ir::Instruction& instruction = *access.instruction;
  const Fact& offset = facts_[instruction.operands[0].id];
  const std::uint32_t buffer = instruction.access.buffer;
  return fields_of(instruction).size() == 1 && offset.step == access.bytes &&
         facts_[instruction.operands[1].id].step == 0 && buffer < problem_->alignments.size() &&
         std::min(problem_->alignments[buffer], 1 << offset.zeros) >= width * access.bytes;
}

Packing AxisFacts::widest_pack(std::span<const LoopNest::Access> accesses, int max_width,
                               Tail tail) const {
  Packing packing{.width = max_width};
  for (const LoopNest::Access& access : accesses) {
    if (!moves(access)) continue;
    packing.width = std::clamp(max_pack_bytes / access.bytes, 1, packing.width);
    packing.wide.push_back(access.instruction);
  }
  const int divisor = 1 << facts_[extent_.id].zeros;
  if (tail == Tail::forbidden && divisor < packing.width) {
    // A literal extent has a kernel of its own in any case.
    if (!has_literal_extent_) return {};
    packing.width = divisor;
  }
  const auto fits = [&](const LoopNest::Access& access) {
    return !moves(access) || is_dense_and_aligned(access, packing.width);
  };
  return !packing.wide.empty() && std::ranges::all_of(accesses, fits) ? packing : Packing{};
}

}  // namespace kiln::codegen
