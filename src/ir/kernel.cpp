// Queries on instructions, and the removal of dead ones.
#include "ir/kernel.hpp"

#include <algorithm>
#include <ranges>

#include "core/record.hpp"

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

DType bits_type(DType type) { return word_type(itemsize(type)); }

std::int64_t sign_extended(std::uint64_t bits, DType type) {
  const int unused = 64 - 8 * itemsize(type);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

Values slice(const Values& values, std::size_t begin, std::size_t end) {
  return {values.data() + begin, values.data() + std::min(end, values.size())};
}

Values joined(Values front, const Values& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Definitions::Definitions(const Kernel& kernel) : by_id_(kernel.value_count) {
  walk(kernel.body, [&](const Instruction& instruction) {
    for (const Value result : instruction.results) by_id_[result.id] = &instruction;
  });
}

Values uses(const Instruction& instruction) {
  Values values;
  walk_from(instruction, [&](const Instruction& inner) {
    values = joined(std::move(values), inner.operands);
    for (const Region& region : inner.regions) values = joined(std::move(values), region.yields);
  });
  return values;
}

std::vector<bool> used_values(const Kernel& kernel) {
  std::vector<bool> is_used(kernel.value_count);
  for (const Instruction& instruction : kernel.body.body) {
    for (const Value value : uses(instruction)) is_used[value.id] = true;
  }
  return is_used;
}

std::int64_t signed_value(const Instruction& constant) {
  return sign_extended(constant.immediate, constant.results.front().type);
}

Values fields_of(const Instruction& access) {
  return access.op == Op::store ? slice(access.operands, 2) : access.results;
}

bool contains(const Instruction& instruction, Op op) {
  const auto has_it = [op](const Region& region) { return contains(region, op); };
  return instruction.op == op || std::ranges::any_of(instruction.regions, has_it);
}

bool contains(const Region& region, Op op) {
  return std::ranges::any_of(region.body,
                             [op](const Instruction& inner) { return contains(inner, op); });
}

bool synchronises(const Instruction& instruction) {
  return any_instruction(instruction, [](const Instruction& inner) {
    return inner.op == Op::barrier || is_group_op(inner.op);
  });
}

bool has_effects(const Instruction& instruction) {
  return any_instruction(instruction, [](const Instruction& inner) {
    return inner.op == Op::store || inner.op == Op::atomic || inner.op == Op::barrier ||
           inner.access.streaming;
  });
}

void remove_dead_code(Kernel& kernel) {
  std::vector<bool> live(kernel.value_count);
  remove_dead_code(kernel.body, live);
}

}  // namespace kiln::ir
