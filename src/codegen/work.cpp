// Adds up the costs of a region's operations, times the steps of the loops around them.
#include "codegen/work.hpp"

#include <array>

namespace kiln::codegen {

using ir::Op;

double WorkEstimate::of(const ir::Instruction& instruction) const {
  constexpr double atomic_cost = 20;
  const Op op = instruction.op;
  if (is_logical_loop(op)) return 0;
  if (is_access(op)) return op == Op::atomic ? atomic_cost : 1;
  double total = info(op).cost;
  for (const ir::Region& region : instruction.regions) total += of(region);
  if (!is_serial_loop(op)) return total;
  return (total + 1) * static_cast<double>(constant_steps(instruction).value_or(unknown_steps));
}

double WorkEstimate::of(const ir::Region& region) const {
  double total = 0;
  for (const ir::Instruction& instruction : region.body) total += of(instruction);
  return total;
}

std::optional<std::int64_t> WorkEstimate::constant_steps(const ir::Instruction& loop) const {
  if (loop.op != Op::loop) return std::nullopt;
  std::array<std::int64_t, 3> bounds{};
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const ir::Instruction* constant = definitions_.of(loop.operands[i], Op::constant);
    if (constant == nullptr) return std::nullopt;
    bounds.at(i) = signed_value(*constant);
  }
  const auto [begin, end, step] = bounds;
  std::int64_t length = 0;
  if (step <= 0 || __builtin_sub_overflow(end, begin, &length)) return std::nullopt;
  return length > 0 ? (length - 1) / step + 1 : 0;
}

}  // namespace kiln::codegen
