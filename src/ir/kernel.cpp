// Queries on instructions, and the removal of dead ones.
#include "ir/kernel.hpp"

#include <algorithm>
#include <ranges>

namespace kiln::ir {
namespace {

void remove_dead_code(Region& region, std::vector<bool>& live) {
  for (const Value yield : region.yields) live[yield.id] = true;
  std::vector<Instruction> kept;
  for (Instruction& instruction : std::views::reverse(region.body)) {
    const auto is_live = [&](Value value) -> bool { return live[value.id]; };
    if (std::ranges::none_of(instruction.results, is_live) && !has_effects(instruction)) continue;
    for (Region& inner : instruction.regions) remove_dead_code(inner, live);
    for (const Value operand : instruction.operands) live[operand.id] = true;
    kept.push_back(std::move(instruction));
  }
  std::ranges::reverse(kept);
  region.body = std::move(kept);
}

}  // namespace

Values slice(const Values& values, std::size_t begin, std::size_t end) {
  return {values.data() + begin, values.data() + std::min(end, values.size())};
}

Values joined(Values front, const Values& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

bool contains(const Instruction& instruction, Op op) {
  bool found = instruction.op == op;
  for (const Region& region : instruction.regions) {
    walk(region, [&](const Instruction& inner) { found = found || inner.op == op; });
  }
  return found;
}

bool has_effects(const Instruction& instruction) {
  return contains(instruction, Op::store) || contains(instruction, Op::atomic_add) ||
         contains(instruction, Op::barrier);
}

void remove_dead_code(Kernel& kernel) {
  std::vector<bool> live(kernel.value_count);
  remove_dead_code(kernel.body, live);
}

}  // namespace kiln::ir
