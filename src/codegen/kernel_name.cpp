// Tells a kernel's operations on elements from its arithmetic on indices.
#include "codegen/kernel_name.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace kiln::codegen {

std::string name_of(const ir::Kernel& kernel) {
  constexpr int most_operations = 4;
  std::vector<bool> is_loaded(kernel.value_count);
  const auto is_element = [&](ir::Value value) {
    return is_loaded[value.id] || is_floating(value.type);
  };
  std::set<std::pair<int, ir::Op>> dearest_first;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    const bool is_work =
        is_scalar_op(instruction.op) && std::ranges::any_of(instruction.operands, is_element);
    if (is_work) dearest_first.emplace(-info(instruction.op).cost, instruction.op);
    if (!is_work && instruction.op != ir::Op::load) return;
    for (const ir::Value result : instruction.results) is_loaded[result.id] = true;
  });

  std::string name;
  for (int count = 0; const auto& [cost, op] : dearest_first) {
    if (count++ == most_operations) break;
    if (!name.empty()) name += ' ';
    name += info(op).name;
  }
  return name.empty() ? "copy" : name;
}

}  // namespace kiln::codegen
