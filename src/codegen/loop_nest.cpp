// Evaluates index expressions as linear forms, and records loops and accesses on the way.
#include "codegen/loop_nest.hpp"

#include <algorithm>

namespace kiln::codegen {

using ir::Op;

namespace {

// Data that merely has the index type is evaluated too, and may overflow.
std::int64_t wrapping_multiply_add(std::int64_t a, std::int64_t b, std::int64_t c) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b) +
                                   static_cast<std::uint64_t>(c));
}

}  // namespace

LoopNest::LoopNest(const Problem& problem)
    : scalars_(problem.scalars), values_(problem.kernel.value_count) {
  measure(problem.kernel.body, -1);
}

const LoopNest::Loop& LoopNest::loop_of(const ir::Instruction& instruction) const {
  return *std::ranges::find(loops_, &instruction, &Loop::instruction);
}

std::int64_t LoopNest::stride(const Access& access, const Axis& axis) const {
  for (const auto& [id, factor] : values_[access.instruction->operands[0].id].terms) {
    if (id == axis.index.id) return factor;
  }
  return 0;
}

std::int64_t LoopNest::footprint(const Access& access) const {
  std::int64_t bytes = access.bytes;
  for (int loop = access.loop; loop >= 0; loop = loops_[loop].parent) {
    for (const Axis& axis : loops_[loop].axes) {
      if (stride(access, axis) != 0) bytes *= axis.extent;
    }
  }
  return bytes;
}

double LoopNest::work() const {
  double total = 0;
  for (const Loop& loop : loops_) {
    total += static_cast<double>(loop.runs) * static_cast<double>(loop.cost);
  }
  return total;
}

void LoopNest::measure(const ir::Region& region, int loop) {
  for (const ir::Instruction& instruction : region.body) {
    const Op op = instruction.op;
    if (op == Op::parallel || op == Op::reduce) {
      enter(instruction, loop);
      continue;
    }
    for (const ir::Region& inner : instruction.regions) measure(inner, loop);
    if (instruction.results.size() == 1 && is_signed_integer(instruction.results[0].type)) {
      values_[instruction.results[0].id] = evaluate(instruction);
    }
    if (loop < 0) continue;
    loops_[loop].cost += info(op).cost;
    if (op == Op::load || op == Op::store) {
      const ir::Values fields =
          op == Op::load ? instruction.results : slice(instruction.operands, 2);
      accesses_.push_back(
          {&instruction, loop, itemsize(fields[0].type) * static_cast<int>(fields.size())});
      loops_[loop].cost += 1;
    }
  }
}

void LoopNest::enter(const ir::Instruction& instruction, int parent) {
  Loop loop{.instruction = &instruction, .parent = parent};
  const ir::Values& indices = instruction.regions.front().parameters;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const Linear& extent = values_[instruction.operands[axis].id];
    loop.axes.push_back({indices[axis], extent.constant, extent.is_literal});
    loop.size *= extent.constant;
    values_[indices[axis].id].terms = {{indices[axis].id, 1}};
  }
  const std::int64_t entries = parent < 0 ? 1 : loops_[parent].runs;
  if (__builtin_mul_overflow(loop.size, entries, &loop.runs)) loop.runs = INT64_MAX;

  const auto position = static_cast<int>(loops_.size());
  if (parent >= 0) loops_[parent].children.push_back(position);
  loops_.push_back(std::move(loop));
  for (const ir::Region& region : instruction.regions) measure(region, position);
}

LoopNest::Linear LoopNest::evaluate(const ir::Instruction& instruction) const {
  const auto operand = [&](int i) -> const Linear& { return values_[instruction.operands[i].id]; };
  const auto add_multiple = [](Linear sum, const Linear& addend, std::int64_t factor) {
    sum.is_literal = false;
    sum.constant = wrapping_multiply_add(addend.constant, factor, sum.constant);
    for (const auto& [id, multiple] : addend.terms) {
      auto term = std::ranges::find(sum.terms, id, [](const auto& pair) { return pair.first; });
      if (term == sum.terms.end()) term = sum.terms.insert(term, {id, 0});
      term->second = wrapping_multiply_add(multiple, factor, term->second);
    }
    return sum;
  };
  switch (instruction.op) {
    case Op::constant: {
      const int unused = 64 - 8 * itemsize(instruction.results[0].type);
      return {.constant = static_cast<std::int64_t>(instruction.immediate << unused) >> unused,
              .is_literal = true};
    }
    case Op::scalar: return {.constant = scalars_[instruction.immediate]};
    case Op::add: return add_multiple(operand(0), operand(1), 1);
    case Op::subtract: return add_multiple(operand(0), operand(1), -1);
    case Op::multiply:
      return operand(0).terms.empty() ? add_multiple({}, operand(1), operand(0).constant)
                                      : add_multiple({}, operand(0), operand(1).constant);
    case Op::minimum: return {.constant = std::min(operand(0).constant, operand(1).constant)};
    default: return {};
  }
}

}  // namespace kiln::codegen
