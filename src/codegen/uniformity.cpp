// Propagates variation forwards through a kernel, to a fixed point around each loop.
#include "codegen/uniformity.hpp"

#include <algorithm>

namespace kiln::codegen {

using ir::Instruction;
using ir::Op;
using ir::Value;

Uniformity::Uniformity(const ir::Kernel& kernel, Among among)
    : signature_(&kernel.signature), among_(among), facts_(kernel.value_count) {
  analyse(kernel.body);
}

bool Uniformity::diverges(const Instruction& control) const {
  if (control.op == Op::while_) return !all_uniform(control.regions.front().yields);
  return !all_uniform(ir::slice(control.operands, 0, 3));
}

bool Uniformity::all_uniform(const ir::Values& values) const {
  return std::ranges::all_of(values, [&](Value value) { return is_uniform(value); });
}

void Uniformity::analyse(const ir::Region& region) {
  for (const Instruction& instruction : region.body) {
    if (instruction.op == Op::if_) {
      analyse_if(instruction);
    } else if (!instruction.regions.empty()) {
      analyse_loop(instruction);
    } else {
      for (const Value result : instruction.results) facts_[result.id] = derive(instruction);
    }
  }
}

void Uniformity::analyse_if(const Instruction& instruction) {
  for (const ir::Region& side : instruction.regions) analyse(side);
  const bool divergent = diverges(instruction);
  for (std::size_t i = 0; i < instruction.results.size(); ++i) {
    const Fact then = facts_[instruction.regions.front().yields[i].id];
    const Fact otherwise = facts_[instruction.regions.back().yields[i].id];
    facts_[instruction.results[i].id] = !divergent && then == otherwise ? then : varying;
  }
}

// The results' facts serve as those of the carried values. Each can change once, to varying. Lanes
// that are still in a loop have all made as many steps, so divergence shows only in its results.
void Uniformity::analyse_loop(const Instruction& instruction) {
  const ir::Values& operands = instruction.operands;
  const ir::Values& results = instruction.results;
  const ir::Region& body = instruction.regions.back();
  const auto carried = [&](const ir::Values& list, std::size_t i) -> Fact& {
    return facts_[list[list.size() - results.size() + i].id];
  };
  if (instruction.op == Op::loop) {
    facts_[body.parameters.front().id] = is_uniform(operands[2]) ? facts_[operands[0].id] : varying;
  }
  for (std::size_t i = 0; i < results.size(); ++i) carried(results, i) = carried(operands, i);

  for (bool changed = true; changed;) {
    for (const ir::Region& region : instruction.regions) {
      for (std::size_t i = 0; i < results.size(); ++i) {
        carried(region.parameters, i) = carried(results, i);
      }
      analyse(region);
    }
    changed = false;
    for (std::size_t i = 0; i < results.size(); ++i) {
      Fact& fact = carried(results, i);
      if (fact == varying || fact == carried(body.yields, i)) continue;
      fact = varying;
      changed = true;
    }
  }
  if (!diverges(instruction)) return;
  for (const Value result : results) facts_[result.id] = varying;
}

Uniformity::Fact Uniformity::derive(const Instruction& instruction) const {
  switch (instruction.op) {
    case Op::lane_id:
    case Op::item_id: return {Variation::linear, instruction.results.front().id};
    case Op::first_lane: return among_ == Among::lanes ? Fact{} : varying;
    case Op::group_reduce:
    case Op::group_broadcast: return {};
    case Op::group_scan:
    case Op::atomic: return varying;
    case Op::load:
      if (signature_->buffers[instruction.access.buffer].space == ir::Space::item) return varying;
      [[fallthrough]];
    default: return all_uniform(instruction.operands) ? Fact{} : derive_arithmetic(instruction);
  }
}

Uniformity::Fact Uniformity::derive_arithmetic(const Instruction& instruction) const {
  const Value result = instruction.results.front();
  const Value a = instruction.operands.front();
  const Value b = instruction.operands.back();
  if (instruction.op == Op::select) {
    return is_uniform(a) && facts_[instruction.operands[1].id] == facts_[b.id] ? facts_[b.id]
                                                                               : varying;
  }
  if (!is_integer(result.type) || of(a) == Variation::varying || of(b) == Variation::varying) {
    return varying;
  }
  const Fact restrided{Variation::linear, result.id};
  switch (instruction.op) {
    case Op::add:
      if (is_uniform(a)) return facts_[b.id];
      [[fallthrough]];
    case Op::subtract: return is_uniform(b) ? facts_[a.id] : restrided;
    case Op::negate: return restrided;
    case Op::multiply: return is_uniform(a) || is_uniform(b) ? restrided : varying;
    case Op::shift_left: return is_uniform(b) ? restrided : varying;
    // A wider type would not wrap where the operand did.
    case Op::cast:
    case Op::convert:
    case Op::bitcast: return itemsize(result.type) <= itemsize(a.type) ? restrided : varying;
    default: return varying;
  }
}

}  // namespace kiln::codegen
