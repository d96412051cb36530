// Keeps a copy of each value for each element, and merges a pack's accesses into one.
#include "codegen/gpu_packs.hpp"

#include <algorithm>
#include <unordered_map>

namespace kiln::codegen {

using ir::Instruction;
using ir::Op;
using ir::Value;
using ir::Values;

bool needs_real_elements(const Instruction& instruction) {
  return any_instruction(instruction, [](const Instruction& inner) {
    return is_serial_loop(inner.op) || is_integer_division(inner.op);
  });
}

PackRewriter::PackRewriter(const ir::Kernel& source)
    : Rewriter(source), may_load_(builder().boolean(true)), may_store_(may_load_) {}

std::vector<Values> PackRewriter::expand_packs(const ir::Region& region, std::size_t axis,
                                               const Packing& packing,
                                               std::span<const Pack> packs) {
  std::unordered_map<std::uint32_t, Values> copies;
  const auto record = [&](const Values& originals, const Values& element) {
    for (std::size_t i = 0; i < originals.size(); ++i) {
      copies[originals[i].id].push_back(element[i]);
    }
  };
  const auto copies_of = [&](Values values, std::size_t element) {
    for (Value& value : values) {
      const auto found = copies.find(value.id);
      value = found == copies.end() ? mapped(value) : found->second[element];
    }
    return values;
  };

  const std::size_t width = packing.width;
  const std::size_t elements = packs.size() * width;
  for (std::size_t element = 0; element < elements; ++element) {
    Values indices = packs[element / width].indices;
    indices[axis] = term(indices[axis]) + element % width;
    record(region.parameters, indices);
  }
  for (const Instruction& instruction : region.body) {
    if (!is_access(instruction.op)) {
      for (std::size_t element = 0; element < elements; ++element) {
        record(instruction.results, compute(instruction, copies_of(instruction.operands, element),
                                            packs[element / width].is_present));
      }
      continue;
    }
    for (std::size_t pack = 0; pack < packs.size(); ++pack) {
      PackAccess access{&instruction, pack, std::ranges::count(packing.wide, &instruction) > 0};
      for (std::size_t i = 0; i < width; ++i) {
        Values& operands =
            access.operands.emplace_back(copies_of(instruction.operands, pack * width + i));
        operands[1] = term(operands[1]) & packs[pack].is_present;
      }
      for (const Values& results : access_pack(access)) record(instruction.results, results);
    }
  }

  std::vector<Values> yields(elements);
  for (std::size_t i = 0; i < elements; ++i) yields[i] = copies_of(region.yields, i);
  return yields;
}

Values PackRewriter::compute(const Instruction& instruction, const Values& operands,
                             Value is_present) {
  // A compiler that sees an absent element divide by zero may take every element to be present.
  if (is_integer_division(instruction.op) && !builder().as_integer(operands[1])) {
    return {
        term(operands[0]).apply(instruction.op, select(term(is_present), term(operands[1]), 1))};
  }
  map(instruction.operands, operands);
  return copy(instruction);
}

std::vector<Values> PackRewriter::access_pack(const PackAccess& access) {
  const Instruction& instruction = *access.instruction;
  std::vector<Values> results;
  if (!access.is_wide) {
    for (const Values& operands : access.operands) {
      results.push_back(guarded_access(instruction, operands,
                                       static_cast<int>(instruction.results.size()), false));
    }
    return results;
  }
  Values merged = slice(access.operands.front(), 0, 2);
  for (const Values& operands : access.operands) merged = joined(merged, slice(operands, 2));
  const auto width = static_cast<int>(access.operands.size());
  for (const Value field : guarded_access(instruction, merged, width, true)) {
    results.push_back({field});
  }
  return results;
}

Values PackRewriter::rewrite(const Instruction& instruction) {
  if (instruction.op != Op::load && instruction.op != Op::store) return copy(instruction);
  return guarded_access(instruction, mapped(instruction.operands),
                        static_cast<int>(instruction.results.size()), false);
}

void PackRewriter::guard(Value may_load, Value may_store) {
  may_load_ = may_load;
  may_store_ = may_store;
}

bool PackRewriter::is_load_of_written(const Instruction& instruction) const {
  return instruction.op == Op::load &&
         source().signature.buffers[instruction.access.buffer].written;
}

Values PackRewriter::guarded_access(const Instruction& access, const Values& operands, int fields,
                                    bool is_wide) {
  ir::Access way = access.access;
  way.aligned = way.aligned || is_wide;
  const ir::Term predicate = term(operands[1]);
  if (access.op == Op::store) {
    builder().store(way, operands[0], slice(operands, 2), predicate & may_store_);
    return {};
  }
  return builder().load(way, access.results.front().type, fields, 1, operands[0],
                        is_load_of_written(access) ? predicate & may_load_ : predicate);
}

}  // namespace kiln::codegen
