// Adds up the costs of a region's operations, times the steps of the loops around them.
#include "codegen/work.hpp"

#include <algorithm>

namespace kiln::codegen {

using ir::Op;

WorkEstimate::WorkEstimate(const ir::Kernel& kernel) : constants_(kernel.value_count) {
  walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == Op::constant) constants_[instruction.results.front().id] = &instruction;
  });
}

double WorkEstimate::of(const ir::Instruction& instruction) const {
  constexpr double atomic_cost = 20;
  const Op op = instruction.op;
  if (op == Op::parallel || op == Op::reduce) return 0;
  if (is_access(op)) return op == Op::atomic ? atomic_cost : 1;
  double total = info(op).cost;
  for (const ir::Region& region : instruction.regions) total += of(region);
  return op == Op::loop || op == Op::while_ ? total * steps(instruction) : total;
}

double WorkEstimate::of(const ir::Region& region) const {
  double total = 0;
  for (const ir::Instruction& instruction : region.body) total += of(instruction);
  return total;
}

double WorkEstimate::steps(const ir::Instruction& loop) const {
  if (loop.op != Op::loop) return unknown_steps;
  std::vector<double> bounds;
  for (const ir::Value bound : slice(loop.operands, 0, 3)) {
    if (constants_[bound.id] == nullptr) return unknown_steps;
    bounds.push_back(static_cast<double>(signed_value(*constants_[bound.id])));
  }
  return std::max((bounds[1] - bounds[0]) / std::max(bounds[2], 1.0), 0.0);
}

}  // namespace kiln::codegen
