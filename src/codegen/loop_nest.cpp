// Finds the form of each value, and records loops and accesses on the way.
#include "codegen/loop_nest.hpp"

#include <algorithm>

namespace kiln::codegen {

using ir::Op;

LoopNest::LoopNest(const Problem& problem)
    : scalars_(problem.scalars),
      estimate_(problem.kernel),
      values_(problem.kernel.value_count),
      is_true_(problem.kernel.value_count) {
  measure(problem.kernel.body, -1, false);
}

const LoopNest::Loop& LoopNest::loop_of(const ir::Instruction& instruction) const {
  return *std::ranges::find(loops_, &instruction, &Loop::instruction);
}

std::int64_t LoopNest::stride(const Access& access, const Axis& axis) const {
  const IndexForm& form = offset(access);
  return std::ranges::count(form.rest_axes, axis.index.id) > 0 ? scattered
                                                               : form.factor(axis.index.id);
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

bool LoopNest::has_irregular_access() const {
  return std::ranges::any_of(accesses_, [&](const Access& access) {
    return access.is_conditional || !offset(access).rest_axes.empty();
  });
}

double LoopNest::work() const {
  double total = 0;
  for (const Loop& loop : loops_) {
    total += static_cast<double>(loop.runs) * static_cast<double>(loop.cost);
  }
  return total;
}

void LoopNest::measure(const ir::Region& region, int loop, bool is_conditional) {
  for (const ir::Instruction& instruction : region.body) {
    const Op op = instruction.op;
    const IndexForm form = form_of(instruction, values_, scalars_);
    for (const ir::Value result : instruction.results) values_[result.id] = form;
    if (op == Op::constant) is_true_[instruction.results[0].id] = instruction.immediate == 1;
    if (is_logical_loop(op)) {
      enter(instruction, loop);
      continue;
    }
    for (const ir::Region& inner : instruction.regions) {
      for (const ir::Value parameter : inner.parameters) values_[parameter.id] = form;
      measure(inner, loop, true);
    }
    if (loop < 0) continue;
    loops_[loop].code += is_access(op) ? 1 : info(op).cost;
    if (is_serial_loop(op)) loops_[loop].iterates = true;
    if (!is_access(op)) continue;
    const ir::Values fields = fields_of(instruction);
    accesses_.push_back({&instruction, loop,
                         itemsize(fields[0].type) * static_cast<int>(fields.size()),
                         is_conditional || !is_true_[instruction.operands[1].id]});
  }
}

void LoopNest::enter(const ir::Instruction& instruction, int parent) {
  Loop loop{.instruction = &instruction, .parent = parent};
  const ir::Values& indices = instruction.regions.front().parameters;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const IndexForm& extent = values_[instruction.operands[axis].id];
    loop.axes.push_back({indices[axis], extent.constant, extent.is_literal});
    loop.size *= extent.constant;
    values_[indices[axis].id] = {.terms = {{indices[axis].id, 1}},
                                 .rest_zeros = IndexForm::no_rest};
  }
  const std::int64_t entries = parent < 0 ? 1 : loops_[parent].runs;
  if (__builtin_mul_overflow(loop.size, entries, &loop.runs)) loop.runs = INT64_MAX;

  constexpr double max_cost = 1 << 30;
  double cost = 0;
  for (const ir::Region& region : instruction.regions) cost += estimate_.of(region);
  loop.cost = static_cast<std::int64_t>(std::min(cost, max_cost));

  const auto position = static_cast<int>(loops_.size());
  if (parent >= 0) loops_[parent].children.push_back(position);
  loops_.push_back(std::move(loop));
  for (const ir::Region& region : instruction.regions) measure(region, position, false);
}

}  // namespace kiln::codegen
